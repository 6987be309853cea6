- file: clinic.md
- file: prices.csv
- question: Are you open on Saturday?
  answer: Yes, from 9 until noon.
- question: Do you make house calls?
  answer: No, we only see animals at the clinic.
- question: ["Do you take new patients?", "Can I register my pet?"]
  answer: Yes. You can register on our website or at the front desk.
- question: How do I get a repeat prescription?
  answer: Order it by phone or email, and allow two working days.
- question: Is there parking?
  answer: There are twelve free spaces behind the building.
- question: Do you board pets?
  answer: No.
- question: Can I stay with my pet during the exam?
  answer: Yes, except during X-rays.
- question: What's your email address?
  answer: It is desk@willowvet.example.
