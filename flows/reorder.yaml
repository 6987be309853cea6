# An outbound call that keys its way through a supplier's menu, and reports what it is told.
#   tipring dial reorder --var account=40217
name: reorder
dial: "202 555 0147"
vars: { account: "" }
end_silence: 1500ms
timeout: 15s
retries: 0
start: hear_menu
nodes:
  hear_menu:
    collect: { into: menu, input: speech }
    next: which_menu
    no_input: lost
  which_menu:
    branch:
      - when: { var: menu, contains: account number }
        next: give_account
      - when: { var: menu, matches: 'orders,? press (2|two)' }
        next: choose_orders
      - else: lost
  choose_orders: { press: "2", next: hear_menu }
  give_account: { press: "{{ account }}#", next: hear_result }
  hear_result:
    collect: { into: result, input: speech }
    next: report
  report:
    email:
      to: stores@example.com
      subject: "Reorder for account {{ account }}"
      text: "The supplier said: {{ result }}"
    next: done
  lost:
    notify: "The reorder call did not get through the menu. It last heard: {{ menu or 'nothing' }}"
    next: done
  done: { hangup: {} }
