//! The short forms of common first names.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::NameWord;

/// Each name, and then its short forms. Those that have become names of their own, as Jack has, are left out.
const SHORT_FORMS: &str = "abigail abby, alan al, albert al bert, alexander alex sandy, alexandra alex lexi, alfred alf alfie fred, \
    alison ali, amanda mandy, andrew andy drew, angela angie, anthony tony, antonio toni, arthur art, barbara barb babs, \
    beatrice bea, benjamin ben benny, bernard bernie, beverley bev, bradley brad, cameron cam, caroline carrie caz, \
    catherine cathy kate katie cat, kathryn kathy kate katie, kathleen kathy kath, charles charlie chuck chas, charlotte charlie lottie, \
    christina chris chrissy tina, christine chris chrissy, christopher chris kit, christian chris, cynthia cindy, daniel dan danny, \
    danielle dani, david dave davy, deborah deb debbie, debra deb debbie, dominic dom, donald don, dorothy dot dottie, \
    douglas doug, edward ed eddie ted teddy ned, eleanor ellie nell, elizabeth liz lizzie beth betty libby, emily em, \
    eugene gene, florence flo, frances fran, francis frank, francisco paco pancho, frederick fred freddie, gabriel gabe, \
    gabrielle gabby, geoffrey geoff, georgina georgie gina, gerald gerry, gillian gill, gregory greg, guadalupe lupe, \
    guillermo memo, harold hal, henry hank, ignacio nacho, isabel izzy, isabella izzy bella, jacob jake, \
    jacqueline jackie jacqui, james jim jimmy jamie, janet jan, jeffrey jeff, jennifer jen jenny, jessica jess jessie, \
    joanna jo, joanne jo, john johnny, jonathan jon jonny, jose pepe, joseph joe joey, josephine jo josie, joshua josh, \
    judith judy, katherine kathy kate katie kat, kenneth ken kenny, kimberly kim, lawrence larry laurie, leonard len lenny, \
    louise lou, madeleine maddie, manuel manolo manny, margaret maggie meg peggy marge, martin marty, matthew matt, \
    megan meg, melanie mel, melissa mel missy, michael mike mick mikey, mitchell mitch, mohammed mo, muhammad mo, \
    natalie nat, nathan nate, nathaniel nate nat, nicholas nick nicky, nicola nicky, oliver ollie, olivia liv, \
    pamela pam, patricia pat patty trish tricia, patrick pat paddy, penelope penny, peter pete, philip phil, \
    rachel rach, randall randy, raymond ray, rebecca becky becca, richard rich rick ricky dick richie, \
    robert bob bobby rob robbie, rodney rod, ronald ron ronnie, rosemary rosie, russell russ, samantha sam, \
    samuel sam sammy, sandra sandy, sebastian seb, stanley stan, stephanie steph, steven steve, stuart stu, \
    susan sue susie, suzanne sue suzy, terence terry, teresa terri tess, theodore theo ted, thomas tom tommy, \
    timothy tim, tobias toby, valerie val, victor vic, victoria vicky tori, vincent vince, virginia ginny, \
    walter walt, william bill billy will willie, zachary zach zack";

/// A first name's short forms, or the names that it is short for.
pub fn other_forms(name: &NameWord) -> &'static [NameWord] {
    static FORMS: LazyLock<HashMap<Box<str>, Vec<NameWord>>> = LazyLock::new(|| {
        let mut forms: HashMap<_, Vec<NameWord>> = HashMap::new();
        for group in SHORT_FORMS.split(',') {
            let group: Vec<NameWord> = group.split_ascii_whitespace().map(NameWord::new).collect();
            for short in &group[1..] {
                for (from, to) in [(&group[0], short), (short, &group[0])] {
                    let known = forms.entry(from.sound.clone()).or_default();
                    known.extend((!known.contains(to)).then(|| to.clone()));
                }
            }
        }
        forms
    });
    FORMS.get(&name.sound).map_or(&[], Vec::as_slice)
}
