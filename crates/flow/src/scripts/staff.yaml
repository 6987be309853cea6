# The staff's menu. It is all on the keypad, so it needs no recogniser.
open:
  collect:
    prompt:
      en: "Enter your extension, then the hash key."
      es: "Marque su extensión, y después almohadilla."
      fr: "Composez votre poste, puis dièse."
      de: "Geben Sie Ihre Durchwahl ein, dann die Raute."
    into: _extension
    as: digits
    input: keys
    # A PIN may be keyed here by mistake.
    secret: true
  next: pin
  no_input: <failed
  no_match: <failed
pin:
  collect:
    prompt:
      en: "Enter your PIN, then the hash key."
      es: "Marque su clave, y después almohadilla."
      fr: "Composez votre code, puis dièse."
      de: "Geben Sie Ihre PIN ein, dann die Raute."
    into: _pin
    as: digits
    input: keys
    secret: true
  next: "!sign_in"
  no_input: <failed
  no_match: <failed
"!sign_in": { next: "!count_messages", no_match: wrong, refused: refused, failed: refused }
wrong:
  say:
    en: "That extension and PIN do not match."
    es: "La extensión y la clave no coinciden."
    fr: "Le poste et le code ne correspondent pas."
    de: "Durchwahl und PIN passen nicht zusammen."
  next: open
refused:
  say:
    en: "Sorry, I can't sign you in. Please try again later."
    es: "Lo siento, no puedo darle acceso. Inténtelo más tarde."
    fr: "Pardon, je ne peux pas vous donner accès. Réessayez plus tard."
    de: "Ich kann Sie leider nicht anmelden. Bitte versuchen Sie es später."
  next: <failed

"!count_messages": { next: count, failed: broken }
count:
  say:
    en: "{% if call.new_messages == 0 %}You have no new messages.{% elif call.new_messages == 1 %}You have one new message.{% else %}You have {{ call.new_messages }} new messages.{% endif %}"
    es: "{% if call.new_messages == 0 %}No tiene mensajes nuevos.{% elif call.new_messages == 1 %}Tiene un mensaje nuevo.{% else %}Tiene {{ call.new_messages }} mensajes nuevos.{% endif %}"
    fr: "{% if call.new_messages == 0 %}Vous n'avez aucun nouveau message.{% elif call.new_messages == 1 %}Vous avez un nouveau message.{% else %}Vous avez {{ call.new_messages }} nouveaux messages.{% endif %}"
    de: "{% if call.new_messages == 0 %}Sie haben keine neuen Nachrichten.{% elif call.new_messages == 1 %}Sie haben eine neue Nachricht.{% else %}Sie haben {{ call.new_messages }} neue Nachrichten.{% endif %}"
  next: menu
menu:
  collect:
    prompt:
      en: "For messages, press 1. For greetings, press 2. To close the office now, press 3. To open it, press 4. To finish, press star."
      es: "Para los mensajes, pulse 1. Para los saludos, pulse 2. Para cerrar la oficina ahora, pulse 3. Para abrirla, pulse 4. Para terminar, pulse asterisco."
      fr: "Pour les messages, tapez 1. Pour les annonces, tapez 2. Pour fermer le bureau maintenant, tapez 3. Pour l'ouvrir, tapez 4. Pour terminer, tapez étoile."
      de: "Für Nachrichten die 1. Für Ansagen die 2. Um das Büro jetzt zu schließen, die 3. Um es zu öffnen, die 4. Zum Beenden die Sterntaste."
    into: _key
    input: keys
    max_length: 1
  next: menu?
  no_input: <next
  no_match: <next
menu?:
  branch:
    - { when: { var: call.key, equals: "1" }, next: "!next_message" }
    - { when: { var: call.key, equals: "2" }, next: "!next_greeting" }
    - { when: { var: call.key, equals: "3" }, next: "!close" }
    - { when: { var: call.key, equals: "4" }, next: "!open" }
    - { when: { var: call.key, equals: "*" }, next: <next }
    - else: menu
broken:
  say:
    en: "Sorry, that did not work."
    es: "Lo siento, no ha funcionado."
    fr: "Pardon, cela n'a pas fonctionné."
    de: "Das hat leider nicht geklappt."
  next: menu
bye:
  hangup:
    say:
      en: "Goodbye."
      es: "Adiós."
      fr: "Au revoir."
      de: "Auf Wiederhören."

"!next_message": { next: "!play_message", not_found: no more, failed: broken }
"!play_message": { next: message }
message:
  collect:
    prompt:
      en: "For the next, press 1. To hear it again, press 2. To mark it done, press 3. For the menu, press star."
      es: "Para el siguiente, pulse 1. Para repetirlo, pulse 2. Para darlo por atendido, pulse 3. Para el menú, pulse asterisco."
      fr: "Pour le suivant, tapez 1. Pour le réécouter, tapez 2. Pour le marquer comme traité, tapez 3. Pour le menu, tapez étoile."
      de: "Für die nächste die 1. Zum Wiederholen die 2. Wenn sie erledigt ist, die 3. Für das Menü die Sterntaste."
    into: _key
    input: keys
    max_length: 1
  # Only a key shows that somebody was still listening.
  next: "!mark_heard"
  no_input: <next
  no_match: <next
"!mark_heard": { next: message?, failed: broken }
message?:
  branch:
    - { when: { var: call.key, equals: "1" }, next: "!next_message" }
    - { when: { var: call.key, equals: "2" }, next: "!play_message" }
    - { when: { var: call.key, equals: "3" }, next: "!mark_done" }
    - { when: { var: call.key, equals: "*" }, next: "!count_messages" }
    - else: message
"!mark_done": { next: done, failed: broken }
done:
  say:
    en: "Done."
    es: "Hecho."
    fr: "C'est fait."
    de: "Erledigt."
  next: "!next_message"
no more:
  say:
    en: "There are no more messages."
    es: "No hay más mensajes."
    fr: "Il n'y a plus de messages."
    de: "Es gibt keine weiteren Nachrichten."
  next: "!count_messages again"
"!count_messages again": { next: menu, failed: broken }

"!next_greeting": { next: "!play_greeting", not_found: no more greetings }
"!play_greeting": { next: greeting }
greeting:
  collect:
    prompt:
      en: "For the next, press 1. To record this greeting, press 2. To go back to the spoken one, press 3. For the menu, press star."
      es: "Para el siguiente, pulse 1. Para grabar este saludo, pulse 2. Para volver a la voz automática, pulse 3. Para el menú, pulse asterisco."
      fr: "Pour la suivante, tapez 1. Pour enregistrer cette annonce, tapez 2. Pour revenir à la voix automatique, tapez 3. Pour le menu, tapez étoile."
      de: "Für die nächste die 1. Um diese Ansage aufzunehmen, die 2. Für die automatische Stimme die 3. Für das Menü die Sterntaste."
    into: _key
    input: keys
    max_length: 1
  next: greeting?
  no_input: <next
  no_match: <next
greeting?:
  branch:
    - { when: { var: call.key, equals: "1" }, next: "!next_greeting" }
    - { when: { var: call.key, equals: "2" }, next: speak }
    - { when: { var: call.key, equals: "3" }, next: "!drop_recording" }
    - { when: { var: call.key, equals: "*" }, next: "!count_messages again" }
    - else: greeting
no more greetings:
  say:
    en: "There are no more greetings."
    es: "No hay más saludos."
    fr: "Il n'y a plus d'annonces."
    de: "Es gibt keine weiteren Ansagen."
  next: menu
speak:
  say:
    en: "Speak after the tone, then press the hash key."
    es: "Hable después del tono, y pulse almohadilla."
    fr: "Parlez après le bip, puis tapez dièse."
    de: "Sprechen Sie nach dem Ton, und drücken Sie dann die Raute."
  next: "!record_greeting"
"!record_greeting": { next: "!play_draft", failed: too short }
too short:
  say:
    en: "That was too short to keep."
    es: "Es demasiado corto para guardarlo."
    fr: "C'est trop court pour être gardé."
    de: "Das war zu kurz."
  next: greeting
"!play_draft": { next: draft }
draft:
  collect:
    prompt:
      en: "To keep it, press 1. To record it again, press 2. To hear it again, press 3. To leave things as they were, press star."
      es: "Para guardarlo, pulse 1. Para grabarlo de nuevo, pulse 2. Para repetirlo, pulse 3. Para dejarlo como estaba, pulse asterisco."
      fr: "Pour la garder, tapez 1. Pour recommencer, tapez 2. Pour la réécouter, tapez 3. Pour ne rien changer, tapez étoile."
      de: "Zum Speichern die 1. Für eine neue Aufnahme die 2. Zum Anhören die 3. Um nichts zu ändern, die Sterntaste."
    into: _key
    input: keys
    max_length: 1
  next: draft?
  no_input: <next
  no_match: <next
draft?:
  branch:
    - { when: { var: call.key, equals: "1" }, next: "!keep_draft" }
    - { when: { var: call.key, equals: "2" }, next: speak }
    - { when: { var: call.key, equals: "3" }, next: "!play_draft" }
    - { when: { var: call.key, equals: "*" }, next: greeting }
    - else: draft
"!keep_draft": { next: kept, failed: broken }
kept:
  say:
    en: "Callers will now hear your recording."
    es: "Ahora se oirá su grabación."
    fr: "Les appelants entendront désormais votre enregistrement."
    de: "Anrufer hören jetzt Ihre Aufnahme."
  next: greeting
"!drop_recording": { next: "!play_greeting", failed: broken }

# It is closed for the day before the question, so that hanging up leaves it so.
"!close": { next: sooner?, refused: no time, failed: broken }
sooner?:
  branch:
    - { when: { var: call.sooner, is_set: true }, next: until }
    - else: closed
until:
  collect:
    prompt:
      en: "Until when? For the rest of the day, press 1. To open again {{ call.sooner }}, press 2."
      es: "¿Hasta cuándo? Para el resto del día, pulse 1. Para volver a abrir {{ call.sooner }}, pulse 2."
      fr: "Jusqu'à quand ? Pour le reste de la journée, tapez 1. Pour rouvrir {{ call.sooner }}, tapez 2."
      de: "Bis wann? Für den Rest des Tages die 1. Um {{ call.sooner }} wieder zu öffnen, die 2."
    into: _key
    input: keys
    max_length: 1
  next: until?
  no_input: closed
  no_match: closed
until?:
  branch:
    - { when: { var: call.key, equals: "2" }, next: "!close_briefly" }
    - else: closed
"!close_briefly": { next: closed, refused: no time, failed: broken }
closed:
  say:
    en: "The office is now closed.{% if call.opening %} It opens {{ call.opening }}.{% endif %}"
    es: "La oficina queda cerrada.{% if call.opening %} Abre {{ call.opening }}.{% endif %}"
    fr: "Le bureau est maintenant fermé.{% if call.opening %} Il ouvre {{ call.opening }}.{% endif %}"
    de: "Das Büro ist jetzt geschlossen.{% if call.opening %} Es öffnet {{ call.opening }}.{% endif %}"
  next: menu
"!open": { next: opened, refused: no time, failed: broken }
opened:
  say:
    en: "The office is now open."
    es: "La oficina queda abierta."
    fr: "Le bureau est maintenant ouvert."
    de: "Das Büro ist jetzt geöffnet."
  next: menu
no time:
  say:
    en: "I don't know the time, so callers are not told that the office is closed. Please set the clock on the console."
    es: "No sé qué hora es, así que no digo a nadie que la oficina está cerrada. Ponga el reloj en hora en la consola."
    fr: "Je ne connais pas l'heure, donc je n'annonce pas que le bureau est fermé. Réglez l'horloge sur la console."
    de: "Ich kenne die Uhrzeit nicht und sage daher niemandem, dass geschlossen ist. Bitte stellen Sie die Uhr an der Konsole."
  next: menu
