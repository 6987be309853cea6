//! The French locale's word tables, with the numbers of Belgium and Switzerland.

use super::{Counting, Locale};

pub const FRENCH: Locale = Locale {
    yes_no: &["oui", "non", "ouais"],
    digits: ["zéro", "un", "deux", "trois", "quatre", "cinq", "six", "sept", "huit", "neuf"],
    question: "C'est bien ça ?",
    translations: "\
yes: oui, ouais, si, affirmatif, mais oui, je crois que oui, je pense que oui, je veux bien
no: non, nan, negatif, mais non, pas du tout, absolument pas, bien sur que non, je crois que non, je pense que non
not: pas, ce nest pas, cest pas, jamais
correct: correct, correcte, exact, exactement, vrai, cest ca, cest cela, cest bien ca, cest bien cela, cest bon, cest bien, tres bien, ca va, ca marche, ca me va, parfait, daccord, tout a fait, en effet, effectivement, allez y, je confirme
sure: ok, okay, bien sur, absolument, volontiers, certainement, entendu, voila, avec plaisir
wrong: faux, fausse, incorrect, incorrecte, inexact, erreur, une erreur, mauvais
no problem: pas de probleme, pas de souci, aucun probleme, pourquoi pas
maybe: peut etre, ca depend, sais pas, pas sur, pas sure, pas certain, pas certaine, sais plus, aucune idee, comprends pas, pas compris, souviens pas, oui et non
thats all: cest tout, ce sera tout, ca sera tout, rien dautre
please: sil vous plait, sil te plait, svp
thanks: merci, merci beaucoup, merci bien, je vous remercie
hello: bonjour, bonsoir, allo, salut
goodbye: au revoir, bonne journee, bonne soiree
well: alors, ben, bah, eh bien
um: euh, heu, hum
let me see: un instant, un moment, une seconde, attendez, voyons
sorry: pardon, excusez moi, desole, desolee, je veux dire, plutot
how: combien, quand, comment, quel, quelle, quels, quelles, pourquoi, est ce, quest ce, ou est, ou sont, ou etes, a quelle heure, avez vous, etes vous, puis je, peut on, voudrais savoir, aimerais savoir, jaimerais savoir
speak to: parler a, parler avec
leave a message: laisser un message
and: et, avec
but: mais
because: parce que
the: le, la, les, mon, ma, mes
of: de, du, des, pour
in: en, dans, dici
at: a, vers
is: cest, est
dash: tiret
point: virgule, point
minus: moins
double: double
triple: triple
euros: euro, euros, dollar, dollars, franc, francs
none: aucun, aucune
a dozen: une douzaine
half a dozen: une demi douzaine
and a half: et demi, et demie
quarter: quart, le quart, un quart
oclock: heure, heures, h
minutes: minute, minutes
morning: matin
before: avant
after: apres
between: entre
afternoon: apres midi, lapres midi
evening: soir
night: nuit
noon: midi
midnight: minuit
this morning: ce matin
this afternoon: cet apres midi, cette apres midi
this evening: ce soir
today: aujourdhui
tomorrow: demain
day after tomorrow: apres demain
yesterday: hier
day before yesterday: avant hier
this: ce, cette
next: prochain, prochaine
last: dernier, derniere
last week: semaine derniere
next month: mois prochain
last month: mois dernier
next year: lannee prochaine, lan prochain
last year: lannee derniere, lan dernier
ago: il y a
day: jour
days: jours
week: semaine
weeks: semaines
months: mois
year: an, annee
years: ans, annees
people: personnes
april: davril
august: daout
october: doctobre",
    weak_yes: "si",

    numerals: "zero=0 un=1 une=1 deux=2 trois=3 quatre=4 cinq=5 six=6 sept=7 huit=8 neuf=9 dix=10 onze=11 douze=12 \
        treize=13 quatorze=14 quinze=15 seize=16 vingt=20 vingts=20 trente=30 quarante=40 cinquante=50 soixante=60 \
        septante=70 huitante=80 nonante=90 cent=x100 cents=x100 mille=x1000 million=x1000000 millions=x1000000",
    and: "et",
    counting: Counting::Vigesimal,
    articles: "un une",
    ordinals: "premier=1",
    ordinal_endings: "",

    months: ["janvier", "février", "mars", "avril", "mai", "juin", "juillet", "août", "septembre", "octobre", "novembre", "décembre"],
    weekdays: ["lundi", "mardi", "mercredi", "jeudi", "vendredi", "samedi", "dimanche"],

    introductions: "bonjour, bonsoir, allo, oui, alors, euh, bien sur, moi, je mappelle, je suis, je me nomme, mon nom est, \
        mon nom cest, cest, ici, de la part de, au nom de",
    pleasantries: "bonjour, bonsoir, allo, oui, alors, euh, ben, voila, en fait, madame, monsieur, sil vous plait",
    refusals: "pas, non pas, ce nest pas pour, cest pas pour, je ne veux pas, je veux pas, je ne souhaite pas, \
        je nai pas besoin de, je nappelle pas pour, je ne cherche pas, au lieu de, plutot que",
    resumptions: "mais, je veux juste, je voudrais juste",
    stop_words: "le la les un une des du de a au aux en dans pour par avec sur et ou que qui quoi si ne pas je jai me mon ma mes \
        vous votre vos nous notre nos on il elle ils y t se ce cest cette est sont etes suis avez avons ai peut peux puis \
        pouvez voudrais veux savoir quest quel quelle quels quelles comment quand combien tres plus bonjour merci sil plait",

    day: |day, _| if day == 1 { "premier".to_owned() } else { day.to_string() },
    of: " ",
    hour: |hour| if hour == 1 { "une heure".to_owned() } else { format!("{hour} heures") },
    oclock: "h",
    to: "à",
    dot: "point",
    abbreviations: "M.=monsieur, Mme=madame, Mlle=mademoiselle, Dr.=docteur, Dr=docteur, av.=avenue, bd=boulevard, n°=numéro, \
        N°=numéro, tél.=téléphone, Tél.=téléphone, RDV=rendez-vous, SVP=s'il vous plaît, svp=s'il vous plaît",
};
