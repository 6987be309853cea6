- text: Hartley Motors is open Monday through Friday, 7:30 to 5:30.
- text: We are located at 900 Canal Street, next to the fire station.
- text: An oil change costs $49 and takes about half an hour. No appointment is needed.
- text: All repairs carry a twelve month warranty on parts and labor.
- text: We work on all makes of car, but not on motorcycles or electric vehicles.
- text: A courtesy car is free for repairs that take more than a day. Drivers must be over 25.
- question: Do you do state inspections?
  answer: Yes, they cost $35.
- question: Can I drop my car off after hours?
  answer: Yes, leave the key in the box by the office door.
- question: What forms of payment do you accept?
  answer: Cash and all major credit cards.
