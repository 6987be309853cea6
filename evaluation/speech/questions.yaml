# For `tipring evaluate --only room`. The questions go round, since the room may answer some of them.
start: welcome
retries: 0
nodes:
  welcome: { say: "Thank you for calling. You have reached the front desk, and I will take a few details.", next: reason }
  reason: { collect: { prompt: "How can I help you today?", into: reason }, next: history, no_match: history, no_input: history }
  history: { collect: { prompt: "Thank you. What has happened so far?", into: history }, next: wish, no_match: wish, no_input: wish }
  wish: { collect: { prompt: "I see. What would you like us to do about it?", into: wish }, next: more, no_match: more, no_input: more }
  more: { collect: { prompt: "Is there anything else that we should know?", into: more }, next: reason, no_match: reason, no_input: reason }
