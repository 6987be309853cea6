//! Tests the `sip:` driver against a scripted phone, SIPp, baresip and Kamailio, all on loopback.

mod access;
mod audio;
mod baresip;
mod daemon;
mod fixture;
mod full_box;
mod kamailio;
mod line;
mod peers;
mod phone;
mod requests;
mod transfers;

/// Takes keys up to `#`. 1 is a blind transfer and 2 a warm one, and each failure asks again.
const KEYPAD: &str = r##"
start: ask
nodes:
  ask:
    collect: { prompt: "Code?", into: code, as: digits, input: keys, ends_with: "#", timeout: 30s }
    next: route
  route:
    branch:
      - { when: { var: code, equals: "1" }, next: blind }
      - { when: { var: code, equals: "2" }, next: warm }
      - else: end
  blind: { transfer: "7001", busy: busy, no_answer: no_answer, failed: failed }
  warm: { transfer: { to: "7002", mode: warm }, busy: busy, no_answer: no_answer, failed: failed }
  busy: { set: { exits: "{{ exits }} busy" }, next: ask }
  no_answer: { set: { exits: "{{ exits }} no_answer" }, next: ask }
  failed: { set: { exits: "{{ exits }} failed" }, next: ask }
  end: { hangup: {} }
"##;
