- name: right at the second try
  caller: [keys: "1111#", keys: "4821#"]
  replies: [{ status: 401 }, { body: { balance: "12.50" } }]
  expect: { said: ["That PIN is not right.", "Your balance is $12.50."], vars: { pin: "****", tries: 1 } }

- name: three wrong tries
  caller: [keys: "1111#", keys: "2222#", keys: "3333#", keys: "4821#"]
  replies: [{ status: 401 }, { status: 401 }, { status: 401 }]
  expect: { said: ["third try"], unsaid: [balance] }

- name: the server is down
  caller: [keys: "4821#"]
  replies: [{ error: timed out }]
  expect: { said: ["can't check PINs"], vars: { account_error: timed out, account_status: 0 } }

- name: silence
  caller: [silence: 40s]
  expect: { path: [ask_pin, goodbye] }

- name: too few digits
  caller: [keys: "1#", keys: "12#", keys: "123#"]
  expect: { path: [ask_pin, goodbye] }
