//! The Spanish locale's word tables.

use super::{Counting, Locale};

pub const SPANISH: Locale = Locale {
    yes_no: &["sí", "no", "claro"],
    digits: ["cero", "uno", "dos", "tres", "cuatro", "cinco", "seis", "siete", "ocho", "nueve"],
    question: "¿Es correcto?",
    translations: "\
yes: si, sip, afirmativo, claro que si, creo que si, si quiero, si es
no: no, nop, negativo, claro que no, por supuesto que no, desde luego que no, creo que no, para nada, en absoluto, de ninguna manera
not: no es, no esta, no son, no estoy, no quiero, no me, no el, no hace falta, nunca, tampoco
correct: correcto, correcta, exacto, exactamente, cierto, verdad, eso es, asi es, eso mismo, efectivamente, perfecto, bien, esta bien, muy bien, de acuerdo, adelante
sure: claro, vale, ok, okay, por supuesto, desde luego, dale, como no, seguro
wrong: incorrecto, incorrecta, equivocado, equivocada, falso, mal
no problem: no hay problema, por que no, no importa, sin problema
maybe: quiza, quizas, tal vez, a lo mejor, puede ser, puede que, depende, no se, no lo se, no estoy seguro, no estoy segura, no recuerdo, no me acuerdo, no entiendo, no le entiendo, no lo entiendo, ni idea, si y no
thats all: eso es todo, es todo, nada mas
please: por favor, porfa
thanks: gracias, muchas gracias
hello: hola, buenos dias, buen dia, buenas tardes, buenas noches, buenas, alo
goodbye: adios, hasta luego, chao
well: pues, bueno
um: eh, em, mm, mmm
let me see: un momento, un segundo, a ver
sorry: perdon, perdone, disculpe, digo, mejor dicho, quiero decir
how: cuanto, cuanta, cuantos, cuantas, cuando, donde, como, cual, cuales, quien, a que hora, que horario, quiero saber, quisiera saber, queria saber
speak to: hablar con
leave a message: dejar un mensaje
and: y, con
but: pero
because: porque
the: el, la, los, las, mi, mis
of: de, del, para, por
in: en, dentro de
at: a, a las, a la, sobre las
is: es, son
dash: guion
point: coma, punto
minus: menos
double: doble
triple: triple
euros: euro, euros, peso, pesos, dolar, dolares
none: ninguno, ninguna
a dozen: una docena
half a dozen: media docena
and a half: y media, y medio
quarter: cuarto, un cuarto
to: para las, para la
before: antes de, antes del
after: despues de, despues del
between: entre
or: o
oclock: horas, hora, h, en punto
minutes: minuto, minutos
am: am, a m
pm: pm, p m
morning: de la manana, por la manana, en la manana, de la madrugada
afternoon: de la tarde, por la tarde, en la tarde, del mediodia
night: de la noche, por la noche, en la noche
noon: mediodia
midnight: medianoche
this morning: esta manana
this afternoon: esta tarde
tonight: esta noche
today: hoy
tomorrow: manana
day after tomorrow: pasado manana
yesterday: ayer, anoche
day before yesterday: anteayer, antier, antes de ayer
this: este, esta
next: proximo, proxima, que viene, siguiente
last: pasado, pasada
last week: semana pasada
next month: proximo mes, mes proximo, mes que viene
last month: mes pasado
next year: proximo ano, ano proximo, ano que viene
last year: ano pasado
ago: hace
day: dia
days: dias
week: semana
weeks: semanas
month: mes
months: meses
year: ano
years: anos
people: personas
september: setiembre",
    weak_yes: "si",

    numerals: "cero=0 un=1 uno=1 una=1 dos=2 tres=3 cuatro=4 cinco=5 seis=6 siete=7 ocho=8 nueve=9 diez=10 \
        once=11 doce=12 trece=13 catorce=14 quince=15 dieciseis=16 diecisiete=17 dieciocho=18 diecinueve=19 \
        veinte=20 veinti=20 treinta=30 cuarenta=40 cincuenta=50 sesenta=60 setenta=70 ochenta=80 noventa=90 \
        cien=100 ciento=100 cientos=x100 cientas=x100 quinientos=500 quinientas=500 setecientos=700 \
        setecientas=700 novecientos=900 novecientas=900 mil=x1000 millon=x1000000 millones=x1000000",
    and: "y",
    counting: Counting::TensFirst,
    articles: "un una",
    ordinals: "primero=1",
    ordinal_endings: "",

    months: ["enero", "febrero", "marzo", "abril", "mayo", "junio", "julio", "agosto", "septiembre", "octubre", "noviembre", "diciembre"],
    weekdays: ["lunes", "martes", "miércoles", "jueves", "viernes", "sábado", "domingo"],

    introductions: "hola, si, claro, buenos dias, buenas tardes, buenas noches, me llamo, mi nombre es, es, yo, soy, habla, \
        le habla, de parte de, a nombre de",
    pleasantries: "hola, buenos dias, buen dia, buenas tardes, buenas noches, buenas, si, pues, bueno, mire, oiga, vale, por favor",
    refusals: "no quiero, yo no quiero, no necesito, no busco, no llamo por, no llamo para, no es por, no es para, no es sobre, \
        no me interesa, no con, en vez de, en lugar de",
    resumptions: "sino, pero, solo quiero, solo necesito",
    stop_words: "el la los las un una unos unas lo le les me mi mis su sus se te tu nos yo usted ustedes de del a al en con por para \
        y o que si no es son esta estan este hay ser tiene tienen tengo tenemos puedo puede pueden podria quiero quisiera \
        queria saber necesito cual cuales como cuando cuanto donde quien muy mas algo algun alguna hola favor gracias",

    day: |day, _| if day == 1 { "primero".to_owned() } else { day.to_string() },
    of: " de ",
    hour: |hour| if hour == 1 { "una".to_owned() } else { hour.to_string() },
    oclock: "h",
    to: "a",
    dot: "punto",
    abbreviations: "Sr.=señor, Sra.=señora, Srta.=señorita, Dr.=doctor, Dra.=doctora, Ud.=usted, Uds.=ustedes, Av.=avenida, \
        Avda.=avenida, C/=calle, núm.=número, n.º=número, nº=número, tel.=teléfono, Tel.=teléfono, ext.=extensión, \
        a. m.=a eme, p. m.=pe eme, a.m.=a eme, p.m.=pe eme",
};
