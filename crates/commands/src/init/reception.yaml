# The receptionist that `tipring init` makes. The name, hours, people and greetings are the site's,
# so they can change without this file. 0, "repeat that" and emergencies work at any prompt.
name: reception
start: is_open
fallback: message
nodes:
  is_open:
    branch:
      - when: { open: true }
        next: welcome
      - when: { var: site.holiday_greeting, is_set: true }
        next: holiday
      - else: closed
  welcome:
    say: { greeting: welcome, text: "Thank you for calling {{ site.name }}." }
    next: ask
  holiday:
    say: "Thank you for calling {{ site.name }}. {{ site.holiday_greeting }}"
    next: next_opening
  closed:
    say: { greeting: closed, text: "Thank you for calling {{ site.name }}. We are closed now." }
    next: next_opening
  next_opening:
    say: "{{ if site.next_opening }}We open again {{ site.next_opening }}.{{ end }}"
    next: ask
  ask:
    collect: { prompt: "This is our automated receptionist. Who would you like, or how can I help?", into: reason, retries: 1 }
    next: sort
    no_input: message
  more:
    collect: { prompt: "Is there anything else?", into: reason, retries: 0 }
    next: is_done
    no_input: goodbye
  is_done:
    branch:
      - when: { var: call.yes_no, equals: "no" }
        next: goodbye
      - when: { var: call.yes_no, equals: "yes" }
        next: go_on
      - else: sort
  go_on:
    collect: { prompt: "Go ahead.", into: reason }
    next: sort
  sort:
    branch:
      - when: { var: reason, equals: "*" }
        next: staff
      - when: { var: call.wish, equals: machine }
        next: automated
      - else: named
  automated: { say: "I am an automated receptionist, and not a person.", next: more }
  staff: { staff: {}, next: goodbye }
  named: { directory: who, next: wish, not_found: route }
  wish:
    branch:
      - when: { var: reason, contains: message }
        next: message
      - else: can_connect
  route:
    branch:
      - when:
          intent: does the caller want the opening hours?
          examples: [When are you open?, What time do you close today?, Are you open on Saturday?, What are your hours?]
        next: tell_hours
      - when:
          intent: does the caller want to leave a message?
          examples: [Can I leave a message?, Please have someone call me back., Take a message please.]
        next: message
      - when:
          intent: is the caller saying goodbye?
          examples: ["That's all, thank you.", Goodbye., "Sorry, wrong number."]
        next: goodbye
      - else: answer
  tell_hours: { say: "Our usual hours are {{ site.hours }}.", next: more }
  answer: { answer: {}, next: more, not_found: to_desk }
  to_desk: { set: { who: operator }, next: can_connect }
  can_connect:
    branch:
      - when: { open: true }
        next: connect
      - else: message
  connect: { transfer: { to: "{{ who }}", mode: warm }, failed: message }
  message:
    message: { ask: [name, number], for: "{{ who or 'operator' }}" }
    next: taken
    failed: end
  taken: { hangup: "Thank you. I have your message. Goodbye." }
  goodbye: { hangup: "Thank you for calling. Goodbye." }
  end: { hangup: Goodbye. }
