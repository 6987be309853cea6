//! Staff lists, as address books, PBXs and spreadsheets save them.

use std::io::{Cursor, Write};

use rust_xlsxwriter::{Format, Workbook};
use tipring_documents::directory::DirectorySheet;

/// Each person as `name|department|extension|number|email`, and the notes.
fn read_in(bytes: &[u8], country: Option<&str>) -> (Vec<String>, String) {
    let country = country.map(|code| code.parse().unwrap());
    let sheet = DirectorySheet::read(bytes, None, country.unwrap_or_default())
        .unwrap_or_else(|error| panic!("{error}: {}", String::from_utf8_lossy(bytes)));
    let people = sheet.people.into_iter().map(|it| {
        let fields = [
            Some(it.name),
            it.department,
            it.extension,
            it.number,
            it.email,
        ];
        fields.map(Option::unwrap_or_default).join("|")
    });
    let notes = Vec::from_iter(sheet.notes.iter().map(ToString::to_string));
    (people.collect(), notes.join("\n"))
}

fn people(text: impl AsRef<[u8]>) -> Vec<String> {
    read_in(text.as_ref(), None).0
}

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    DirectorySheet::read(bytes.as_ref(), None, Default::default())
        .err()
        .expect("a refusal")
        .to_string()
}

#[test]
fn a_work_or_mobile_number_comes_before_a_home_one_and_a_fax_is_never_taken() {
    let rows = "Ann,Lee,Work Fax,555-010-0001,Home,555-010-0002,* Mobile,555-010-0003\n\
        Bo,Chan,Pager,555-010-0004,Mobile,555-010-0005,Work,555-010-0006 ::: 555-010-0007\n\
        Cy,Ray,Home Fax,555-010-0008,,,,\n\
        Di,Fox,Home,555-010-0009,Other Fax,555-010-0010,,\n";
    for (names, label) in [
        ("First Name,Last Name", "Label"),
        ("Given Name,Family Name", "Type"),
    ] {
        let phones = [1, 2, 3].map(|n| format!("Phone {n} - {label},Phone {n} - Value"));
        let (people, notes) = read_in(
            format!("{names},{}\n{rows}", phones.join(",")).as_bytes(),
            None,
        );
        assert_eq!(
            people,
            [
                "Ann Lee|||5550100003|",
                "Bo Chan|||5550100006|",
                "Cy Ray||||",
                "Di Fox|||5550100009|"
            ]
        );
        assert!(
            notes.contains("put callers through to for Cy Ray")
                && notes.contains("the file has, for Di Fox"),
            "{notes}"
        );
    }
    for file in [
        "Name,Assistant's Phone,Business Fax,Company Main Phone,Home Phone,Pager,Mobile Phone\nAnn,5550100001,5550100002,5550100004,5550100005,5550100006,5550100003",
        "Name,Fax geschäftlich,Telefon (privat),Mobiltelefon\nAnn,5550100001,5550100002,5550100003",
        "Nom,Télécopie (bureau),Téléphone (domicile),Téléphone (bureau)\nAnn,5550100001,5550100002,5550100003",
        "Name,Emergency contact phone,Teams phone\nAnn,5550100001,5550100003",
        "Name,Phone\nAnn,Fax: 555-010-0001; 555-010-0002 (home); Cell 555-010-0003",
        "Name,Phone\nAnn,555-010-0003 / 555-010-0001",
        "Name,Phone 1 - Label,Phone 1 - Value\nAnn,Work Fax ::: Mobile,5550100001 ::: 5550100003",
        "displayName,businessPhones\nAnn,\"[\"\"5550100003\"\",\"\"5550100002\"\"]\"",
        "Employee No.,Name,Contact No.\nE17,Ann,5550100003",
        "Name,Home Phone,Work phone (London)\nAnn,5550100002,5550100003",
        "Name,Phone\nAnn,\"555-010-0003\n555-010-0001\"",
        "Name,Phone\nAnn,\"5,550,100,003\"",
    ] {
        assert_eq!(people(file), ["Ann|||5550100003|"], "{file}");
    }
}

#[test]
fn each_pbx_s_export_is_read_by_the_words_of_its_headings_and_shows_no_secret() {
    for (file, number) in [
        (
            "extension,password,name,voicemail,outboundcid,id,dial,user,secret,voicemail_vmpwd,voicemail_email,voicemail_pager\n\
          201,,Ann Lee,default,5550109999,201,PJSIP/201,201,hunter2,7391,ann@example.com,p@example.com",
            "",
        ),
        (
            "Number,FirstName,LastName,EmailAddress,MobileNumber,OutboundCallerID,DID,Role,Department,AuthPassword,VMPIN,VMEmailOptions,EmailMissedCalls\n\
          201,Ann,Lee,ann@example.com,5550100003,5550109999,5550109201,\"<role name=\"\"users\"\" />\",DEFAULT,hunter2,7391,1,0",
            "5550100003",
        ),
        (
            "First Name,Last Name,Email Address,Mobile Number,User Password,Extension Number,Caller ID,Registration Name,Voicemail Access PIN\n\
          Ann,Lee,ann@example.com,5550100003,hunter2,201,201,Xk3a,7391",
            "5550100003",
        ),
        (
            "type,username,registerpassword,fullname,callerid,registername,vmsecret,email,mobile\n\
          SIP,201,hunter2,Ann Lee,201,201,7391,ann@example.com,5550100003",
            "5550100003",
        ),
        (
            "First Name,Last Name,Company Name,Email,Business Number,Business Fax,Home\n\
          Ann,Lee,Acme,ann@example.com,555 010 0003 x201,5550100001,5550100002",
            "5550100003",
        ),
        (
            "#alias;first_name;last_name;position;cell;email;mac;mb_pin;web_pass;password\n\
          201 5550109201;Ann;Lee;Vet;5550100003;ann@example.com;001565000000;7391;hunter2;hunter2",
            "5550100003",
        ),
        (
            "type;alias;first_name;display_name;cell_dis;email_address;mb_pin\n\
          extensions;201;Ann;Lee;5550100003;ann@example.com;7391",
            "5550100003",
        ),
        (
            "ext,fname,lname,login_email,title,password,phone_password,digium_phone_mac_address\n\
          201,Ann,Lee,ann@example.com,Vet,7391,hunter2,000FD3000000",
            "",
        ),
        (
            "Extension,Technology,CallerID Number,SIP/IAX Password,Voicemail Password,Fax Mode,First Name,Last Name,Email Address,Mobile Phone Number\n\
          201,SIP,5550109999,hunter2,7391,None,Ann,Lee,ann@example.com,5550100003",
            "5550100003",
        ),
        (
            "extension,password,effective_caller_id_name,outbound_caller_id_name,voicemail_mail_to\n\
          201,hunter2,Ann Lee,Acme,ann@example.com",
            "",
        ),
        (
            "Display name,Fax,First name,Last password change time stamp,Last name,Mobile Phone,Office,Phone number,User principal name\n\
          Lee; Ann,5550100001,Ann,7391,Lee,,214,+1 555 010 0003 ext. 201,ann@example.com",
            "+15550100003",
        ),
        (
            "First Name [Required],Last Name [Required],Email Address [Required],Password [Required],Recovery Email,Recovery Phone [MUST BE IN THE E.164 FORMAT],Work Phone,Manager Email\n\
          Ann,Lee,ann@example.com,hunter2,a@example.org,+15550100002,201,m@example.com",
            "",
        ),
        ("Names,Extensions,Mail ID\nAnn Lee,201,ann@example.com", ""),
        (
            "Name,Ext,Email Address,Work Secondary Email\nAnn Lee,201,ann@example.com,old@example.com",
            "",
        ),
        (
            "No.,Dentist Name,PIN Number,Zoom Extension,Notification E-Mail\n1,Ann Lee,7391,201,Ann <ann@example.com>",
            "",
        ),
    ] {
        let (people, notes) = read_in(file.as_bytes(), Some("us"));
        assert_eq!(
            people,
            [format!("Ann Lee||201|{number}|ann@example.com")],
            "{file}\n{notes}"
        );
        assert!(
            !notes.contains("hunter2") && !notes.contains("7391"),
            "{notes}"
        );
        for heading in file.lines().next().unwrap().split([',', ';']) {
            assert!(
                notes.contains(&format!("`{heading}`")),
                "{heading} in {notes}"
            );
        }
    }
    assert!(!refusal("201;Ann;Lee;7391;hunter2\n202;Bo;Chan;7391;hunter3").contains("hunter"));
}

#[test]
fn every_row_and_column_that_is_not_used_is_named_with_its_reason() {
    let file = "Phone list\n\nNumber,Name,Ext,Company,Fax,PIN,Shoe size,\n1,Ann Lee,201,Acme,5550100001,7391,5,left\n\
        2,,202,Acme,,8462,,\n3,203,203,Acme,,,,\n4,Ann Lee,201,,,,,\n,Total,3,,,,,\n";
    let (people, notes) = read_in(file.as_bytes(), None);
    assert_eq!(people, ["Ann Lee||201||"]);
    for wanted in [
        "read: `Name` as the name, `Ext` as the extension",
        "`Number`: only a count of the rows",
        "`Company`: only used for a row with no person's name",
        "`Fax`: a caller cannot",
        "`PIN`: a password or PIN",
        "`Shoe size`: not something",
        "column number 8: no heading",
        "line 1: above the headings",
        "lines 5, 6: no name",
        "line 7: the same as an earlier one",
        "line 8: a total",
    ] {
        assert!(notes.contains(wanted), "{wanted} in {notes}");
    }
    assert!(!notes.contains("8462"));
    assert!(refusal("Name,Ext\nAnn Lee,201\nLee, Bo,202\nCy,203\n").contains("line 3: cell 3"));
    assert!(refusal("Name,Ext\n#REF!,201\n").contains("formula's error"));
}

#[test]
fn a_number_gets_back_the_zero_or_plus_that_a_spreadsheet_dropped() {
    let file = b"Name,Phone\nAnn,7700900123\nBo,442079460123\nCy,79460123\nDi,02079460123\n";
    let (people, notes) = read_in(file, Some("gb"));
    assert_eq!(
        people,
        [
            "Ann|||07700900123|",
            "Bo|||+442079460123|",
            "Cy|||79460123|",
            "Di|||02079460123|"
        ]
    );
    assert!(notes.contains("put back for Ann, Bo"), "{notes}");
    assert_eq!(
        read_in(b"Name,Phone\nAnn,612345678\n", Some("es")).0,
        ["Ann|||612345678|"]
    );
}

#[test]
fn vcards_of_each_version_give_the_same_person() {
    for body in [
        "VERSION:2.1\nN;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:M=C3=BCller;Zo=C3=AB;;;\nORG:Acme;Sales\n\
         TEL;WORK;FAX:555-010-0001\nTEL;HOME;VOICE:555-010-0002\nTEL;WORK;VOICE:555-010-0003 x201\nEMAIL;PREF;INTERNET:z@example.com",
        "VERSION:3.0\nFN:Dr. Zoë Müller\nN:Müller;Zoë;;Dr.;\nORG:Acme\\, Inc.;Sa\n les\nitem1.TEL:555-010-0001\nitem1.X-ABLabel:_$!<WorkFAX>!$_\n\
         TEL;type=CELL;type=VOICE:555-010-0003\nX-EXTENSION:201\nEMAIL;type=HOME:zoe@example.org\nEMAIL;type=WORK:z@example.com\nPHOTO;ENCODING=b;TYPE=JPEG:AAAA",
        "VERSION:4.0\nFN:Zoë Müller\nORG:Acme;Sales\nTEL;VALUE=uri;TYPE=\"work,fax\":tel:555-010-0001\n\
         TEL;VALUE=uri;TYPE=\"work,voice\":tel:555-010-0003;ext=201;phone-context=+1\nEMAIL:z@example.com",
    ] {
        let file = format!(
            "BEGIN:VCARD\n{body}\nEND:VCARD\n\nBEGIN:VCARD\nVERSION:3.0\nTEL:5550100004\nEND:VCARD\nBEGIN:VCARD\nVERSION:4.0\nKIND:group\nFN:Staff\nEND:VCARD"
        );
        let (people, notes) = read_in(file.replace('\n', "\r\n").as_bytes(), None);
        assert_eq!(
            people,
            ["Zoë Müller|Sales|201|5550100003|z@example.com"],
            "{notes}"
        );
        assert!(
            notes.contains("card 2: no name") && notes.contains("card 3: a group"),
            "{notes}"
        );
        assert!(refusal(format!("BEGIN:VCARD\n{body}")).contains("cut short"));
    }
}

fn archive(parts: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in parts {
        zip.start_file(*name, zip::write::SimpleFileOptions::default())
            .unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn ods(rows: &str) -> Vec<u8> {
    let content = format!(
        "<office:document-content><office:body><office:spreadsheet><table:table table:name=\"Staff\">{rows}\
         </table:table></office:spreadsheet></office:body></office:document-content>"
    );
    archive(&[
        (
            "mimetype",
            b"application/vnd.oasis.opendocument.spreadsheet",
        ),
        ("META-INF/manifest.xml", b"<manifest:manifest/>"),
        ("content.xml", content.as_bytes()),
    ])
}

fn ods_row(cells: &[&str]) -> String {
    let cell = |text: &&str| match text.parse::<u32>() {
        Ok(_) => format!("<table:table-cell office:value-type=\"float\" office:value=\"{text}\"/>"),
        Err(_) => format!(
            "<table:table-cell office:value-type=\"string\"><text:p>{text}</text:p></table:table-cell>"
        ),
    };
    format!(
        "<table:table-row>{}</table:table-row>",
        String::from_iter(cells.iter().map(cell))
    )
}

#[test]
fn each_kind_of_workbook_gives_the_same_people() {
    let wanted = ["Zoë Müller|Sales|201||", "Bo Chan|Sales|202||"];
    let mut book = Workbook::new();
    book.add_worksheet()
        .set_name("About")
        .unwrap()
        .write(0, 0, "Kept by the desk")
        .unwrap();
    let sheet = book.add_worksheet();
    sheet.write(0, 1, "Staff").unwrap();
    sheet
        .write_row(2, 1, ["Name", "Department", "Ext"])
        .unwrap();
    sheet.write_column(3, 1, ["Zoë Müller", "Bo Chan"]).unwrap();
    sheet
        .merge_range(3, 2, 4, 2, "Sales", &Format::new())
        .unwrap();
    sheet.write_column(3, 3, [201, 202]).unwrap();
    let (found, notes) = read_in(&book.save_to_buffer().unwrap(), None);
    assert_eq!(found, wanted);
    assert!(
        notes.contains("the sheet `About`") && notes.contains("row 1: above"),
        "{notes}"
    );

    assert_eq!(people(include_bytes!("staff.xls")), wanted);
    let rows = [
        ["Name", "Department", "Ext"],
        ["Zoë Müller", "Sales", "201"],
        ["Bo Chan", "Sales", "202"],
    ];
    let rest = "<table:table-row table:number-rows-repeated=\"1048573\"><table:table-cell table:number-columns-repeated=\"16384\"/></table:table-row>";
    assert_eq!(
        people(ods(&(rows.map(|row| ods_row(&row)).concat() + rest))),
        wanted
    );
}

#[test]
fn a_small_workbook_that_grows_is_refused_at_the_limit() {
    let repeated = ods_row(&["x"])
        .replace(
            "<table:table-row",
            "<table:table-row table:number-rows-repeated=\"90000\"",
        )
        .replace(
            "<table:table-cell",
            "<table:table-cell table:number-columns-repeated=\"1000\"",
        );
    let mut book = Workbook::new();
    let long = "x".repeat(30_000);
    book.add_worksheet()
        .write_column(0, 0, vec![&long; 1200])
        .unwrap();
    for file in [
        ods(&repeated),
        book.save_to_buffer().unwrap(),
        archive(&[("xl/sharedStrings.xml", &vec![b' '; 129 << 20])]),
    ] {
        assert!(file.len() < 1 << 20);
        assert!(refusal(file).contains("over the limit"));
    }
    assert!(
        refusal(&include_bytes!("staff.xls")[..2000]).contains("not a workbook that can be read")
    );
}

#[test]
fn two_extensions_in_a_cell_are_not_joined() {
    for cell in ["203,204", "205 206", "2071-2072"] {
        let why = refusal(format!("Name,Ext\nAnn,\"{cell}\"\nBo,209\n"));
        assert!(why.contains("may be two extensions"), "{why}");
    }
    assert_eq!(people("Name,Ext\nAnn,\"1,203\"\n"), ["Ann||1203||"]);
    assert_eq!(people("Name,Phone\nAnn,\"201,202\"\n"), ["Ann|||201,202|"]);
}

#[test]
fn a_number_under_words_that_are_not_understood_is_reported() {
    for (file, warning) in [
        (
            "Name,Old Extension,New Extension\nAnn,101,201\n",
            "put through to the column `Old Extension`",
        ),
        (
            "Name,Phone 1 - Label,Phone 1 - Value\nAnn,Dentist,5550100001\n",
            "that it is their own, for Ann",
        ),
    ] {
        let (_, notes) = read_in(file.as_bytes(), None);
        assert!(notes.contains(warning), "{notes}");
    }
    let card = "BEGIN:VCARD\nVERSION:3.0\nFN:Ann\nTEL;TYPE=VOICE,PREF:5550100001\nEND:VCARD\n";
    let (_, notes) = read_in(card.as_bytes(), None);
    assert!(!notes.contains("warning"), "{notes}");
    assert_eq!(
        people("Name,Evening Phone,Daytime Phone\nAnn,5550100001,5550100002\n"),
        ["Ann|||5550100002|"]
    );
}
