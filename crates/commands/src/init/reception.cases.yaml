# For a site that is open Monday to Friday from 9 to 5, with Maria Lopez (200) as its operator and Robert Smith (201).
- name: a person by name
  now: 2030-01-07T10:00:00
  caller: [say: Can I speak to Bob Smith please?]
  expect: { outcome: transfer, to: "201", said: [automated], inbox: [] }
- name: an extension
  now: 2030-01-07T10:00:00
  caller: [keys: "201", silence: 4s]
  expect: { outcome: transfer, to: "201" }
- name: the operator
  now: 2030-01-07T10:00:00
  caller: [keys: "0", silence: 4s]
  expect: { outcome: transfer, to: "200" }
- name: anything else goes to the operator
  now: 2030-01-07T10:00:00
  caller: [say: I have a question about my bill.]
  expect: { outcome: transfer, to: "200" }
- name: the hours, and a machine that says so
  now: 2030-01-07T10:00:00
  caller: [say: What time do you open on Friday?, say: "Yes.", say: Is this a robot?, say: "No, thanks."]
  expect: { outcome: hangup, said: [Monday to Friday, not a person], inbox: [] }
- name: after hours, a message for a person
  now: 2030-01-07T20:00:00
  caller_id: "2025550123"
  caller: [say: "Robert Smith, please.", say: Ann Lee, say: "Yes.", say: The invoice is wrong.]
  expect: { outcome: hangup, said: [We open again tomorrow at 9 am, I have your message], vars: { name: Ann Lee, callback: "2025550123" } }
- name: a message for a person is not put through
  now: 2030-01-07T10:00:00
  caller: [say: I would like to leave a message for Robert Smith.]
  expect: { outcome: caller_hung_up, said: [name], inbox: [{ for: Robert Smith }] }
- name: a caller who hangs up at the tone
  now: 2030-01-07T20:00:00
  caller_id: "2025550123"
  caller: [say: Please call me back., say: Ann Lee, say: "Yes."]
  expect: { inbox: [{ for: Maria Lopez, name: Ann Lee, callback: "2025550123", text: call me back, urgent: false }] }
- name: a caller who says it all at once, and hangs up
  now: 2030-01-07T20:00:00
  caller: [say: "This is Ann Lee, I need a copy of my invoice. My number is 202 555 0188."]
  expect: { inbox: [{ name: Ann Lee, callback: "2025550188", text: copy of my invoice }] }
- name: a caller who says nothing
  now: 2030-01-07T20:00:00
  caller: [silence: 90s]
  expect: { outcome: hangup, inbox: [] }
- name: an emergency
  now: 2030-01-07T20:00:00
  caller: [say: My husband is not breathing.]
  expect: { said: ["911"], inbox: [{ urgent: true, text: not breathing }] }
- name: a holiday
  now: 2030-12-25T10:00:00
  caller: [say: "Sorry, wrong number."]
  expect: { outcome: hangup, said: [closed for Christmas], inbox: [] }
- name: staff
  now: 2030-01-07T20:00:00
  caller: [keys: "*", silence: 4s]
  expect: { said: [extension], inbox: [] }
