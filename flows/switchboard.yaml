# A customer service desk: tracks an order from a table and texts its status, takes a request for a
# visit, or hands a complaint to an advisor.
#   tipring tables import orders flows/orders.csv
name: switchboard
fallback: advisor
start: notice
nodes:
  notice:
    say: { text: "Welcome to customer service.", interruptible: false }
    next: consent
  consent:
    record: { consent: "May we record this call?" }
    next: ask_reason
  ask_reason:
    collect: { prompt: "Is it about an order, a visit, or a complaint?", into: reason }
    next: route
  route:
    branch:
      - when:
          intent: "does the caller want to track an order?"
          examples: ["where is my parcel", "an order", "has my order shipped yet"]
        next: ask_order
      - when:
          intent: "does the caller want to book a visit?"
          examples: ["a visit", "I need an appointment", "can someone come out"]
        next: ask_day
      - when:
          intent: "does the caller want to complain?"
          examples: ["a complaint", "I am not happy with your service"]
        also:
          - increment: { contact.complaints: 1 }
        next: advisor
      - else: advisor

  ask_order:
    collect: { prompt: "What is the order number?", into: order_number, as: digits, length: 5 }
    next: find_order
  find_order:
    lookup: { table: orders, where: { number: "{{ order_number }}" }, into: order }
    next: tell_status
    not_found: no_such_order
  no_such_order:
    say: "I can't find order {{ order_number }}."
    next: advisor
  tell_status:
    say: "That order is {{ order.status }}."
    next: text_status
  text_status:
    sms: "Order {{ order.number }} is {{ order.status }}."
    next: texted
    failed: goodbye
  texted:
    say: "I'll send you that in a text."
    next: goodbye

  ask_day:
    collect: { prompt: "Which day would suit you?", into: day, as: date }
    next: note_visit
  note_visit:
    write: { table: visits, values: { day: "{{ day }}", phone: "{{ caller.number }}" } }
    also:
      - notify: "{{ caller.number or 'A caller' }} asks for a visit on {{ day }}."
    next: visit_noted
  visit_noted:
    say: "I have noted your request for {{ day }}."
    next: goodbye

  advisor: { transfer: { to: "7005", mode: warm } }
  goodbye: { hangup: "Thank you for calling. Goodbye." }
