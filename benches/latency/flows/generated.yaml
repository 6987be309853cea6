start: welcome
retries: 100
nodes:
  welcome: { say: Good day., next: ask }
  ask: { collect: { into: reason }, next: acknowledge }
  acknowledge:
    say:
      # peer/peer.py gives its model the same instruction.
      generate: "You answer an office's phone. In one short sentence, acknowledge the caller's words. The caller said: {{ vars.reason }}"
      otherwise: Understood.
    next: ask
