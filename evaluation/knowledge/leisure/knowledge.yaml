- text: Northgate Leisure Center is at 215 Orchard Avenue, behind the post office.
- text: We are open from 6 am to 10 pm on weekdays, and from 8 am to 6 pm at weekends.
- file: guide.md
- file: prices.csv
- question: ["Is there parking?", "Where can I leave my car?"]
  answer: Yes, the lot on Orchard Avenue is free for three hours.
- question: Are you open on public holidays?
  answer: No, we close on all public holidays.
- question: Do you have a sauna?
  answer: Yes, for adults only.
- question: Can I bring my dog?
  answer: No, only assistance dogs are allowed inside.
- question: Do you provide towels?
  answer: No, please bring your own.
- question: Is the building wheelchair accessible?
  answer: Yes, there is a lift to every floor and a hoist at the pool.
- question: I lost something. What should I do?
  answer: Ask at reception. We keep lost property for four weeks.
- question: How can I pay?
  answer: We take credit and debit cards, but no cash.
- question: Do you have wifi?
  answer: Yes, it is free in the lobby and the cafe.
