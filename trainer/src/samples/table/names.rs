//! What a column's name says about its cells.

const IDENTIFIER: &str = "id identifier uid";
const NUMBER: &str = "no nr nbr num number nummer numero número ref";
const CONTACT: &str = "email mail phone mobile address surname ssn iban passport";
const CUSTOMER: &str =
    "customer cust client applicant borrower debtor member user person patient household";
/// What a customer has. Alone, these may as well name amounts.
const HOLDING: &str = "account loan contract policy card application";
/// What a name such as `first_name` or `account_name` has beside a customer.
const WHOSE_NAME: &str = "account first last full";
/// What many customers share, so that a key such as `branch_id` is an input.
const SHARED: &str = "branch store shop office region area district city state country zip postal \
                      product merchant dealer supplier manufacturer agent officer campaign channel \
                      category type segment occupation industry";
/// What makes a measure of a name such as `days_since_id_change`.
const MEASURE: &str = "days months years age since count total amount score";

/// What may follow a contact in a name that is still that of the contact, as in `phone_home_2`.
const CONTACT_DETAIL: &str =
    "line home work office business cell primary secondary alt full street";
/// What is numbered one by one, so that whole numbers which never repeat are no amounts.
const RECORD: &str = "ticket case serial seq sequence record row contract";

/// A name that marks a column as an identifier, even though its values repeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum KeyName {
    /// Such as `customer_id` or `client_no`.
    CustomerKey,
    /// Such as `person` or `borrower`.
    Customer,
    /// Such as `mobile` or `phone_number`.
    Contact,
    /// Such as `id`, `loan_no` or `firm_id`.
    OtherKey,
}

impl KeyName {
    pub fn of(name: &str) -> Option<Self> {
        let words = words(name);
        let is_key = has(&words, &[IDENTIFIER]);
        let ends_in_number = has(last(&words), &[NUMBER, "key code"]);
        let nouns = if ends_in_number { &words[..words.len() - 1] } else { &words };
        let is_only = |list| !nouns.is_empty() && nouns.chunks(1).all(|noun| has(noun, &[list]));
        if has(&words, &[SHARED, MEASURE]) {
            None
        } else if (is_key && has(&words, &[CUSTOMER])) || (ends_in_number && is_only(CUSTOMER)) {
            Some(Self::CustomerKey)
        } else if is_only(CUSTOMER) {
            Some(Self::Customer)
        } else if is_key || (has(last(&words), &[NUMBER]) && has(last(nouns), &[HOLDING])) {
            Some(Self::OtherKey)
        } else {
            has(last(nouns), &[CONTACT]).then_some(Self::Contact)
        }
    }
}

/// Whether a name marks whole numbers that never repeat as an identifier.
pub(super) fn names_unique_key(name: &str) -> bool {
    let words = words(name);
    // `Unnamed: 0` is what pandas makes of an index that it has saved as CSV. At the start of a name,
    // as in `num_views`, a word for a number says how many.
    has(&words, &[IDENTIFIER, "key index unnamed"])
        || has(words.get(1..).unwrap_or_default(), &[NUMBER]) && !has(&words, &["of"])
        || has(last(&words), &[NUMBER, CONTACT, RECORD, "code"])
}

pub(super) fn names_date(name: &str) -> bool {
    has(&words(name), &["date dt dob"])
}

/// Whether a column's name says that its words tell people apart.
pub(crate) fn names_people(name: &str) -> bool {
    let words = words(name);
    let is_detail = |word: &[String]| {
        has(word, &[CONTACT_DETAIL, NUMBER, IDENTIFIER]) || word[0].parse::<u8>().is_ok()
    };
    // `address_state` and `mobile_brand` say something about a contact, and not whose it is.
    let subject = words.chunks(1).rfind(|word| !is_detail(word));
    subject.is_some_and(|word| has(word, &[CONTACT]))
        || (has(&words, &[IDENTIFIER, NUMBER, "name"])
            && (words.len() == 1 || has(&words, &[CUSTOMER, WHOSE_NAME])))
}

/// The lower-cased words of a name such as `customerID`, `CUSTNO` or `loan_no`.
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for letter in name.chars() {
        if after_lower && (letter.is_uppercase() || letter.is_numeric()) {
            spaced.push(' ');
        }
        match letter {
            '#' | '№' => spaced += " no ",
            _ => spaced.push(letter),
        }
        after_lower = letter.is_lowercase();
    }
    let spaced = spaced.to_lowercase();
    let runs = spaced.split(|letter: char| !letter.is_alphanumeric());
    runs.flat_map(split_compound).filter(|word| !word.is_empty()).map(String::from).collect()
}

/// The two parts of a word such as `customerid` or `kontonummer`. Any other word is its own first part.
fn split_compound(word: &str) -> [&str; 2] {
    if let Some(noun) = word.strip_suffix("nummer") {
        return [noun, "nummer"];
    }
    let parts = |noun| Some([noun, word.strip_prefix(noun)?]);
    let mut compounds = entries(&[CUSTOMER, HOLDING, RECORD]).filter_map(parts);
    let is_key = |[_, rest]: &[&str; 2]| entries(&[IDENTIFIER, NUMBER]).any(|key| key == *rest);
    compounds.find(is_key).unwrap_or([word, ""])
}

fn entries<'a>(lists: &[&'a str]) -> impl Iterator<Item = &'a str> {
    lists.iter().flat_map(|list| list.split(' '))
}

fn has(words: &[String], lists: &[&str]) -> bool {
    entries(lists).any(|entry| words.iter().any(|word| word == entry))
}

fn last(words: &[String]) -> &[String] {
    &words[words.len().saturating_sub(1)..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_told_from_inputs_by_their_names() {
        let cases = [
            ("customer_id|CustomerID|CUSTNO|userid|client number", Some(KeyName::CustomerKey)),
            ("person|Borrower", Some(KeyName::Customer)),
            ("mobile|home_phone_number|SSN", Some(KeyName::Contact)),
            ("id|SK_ID_CURR|loan_no|accountNo|firm_id", Some(KeyName::OtherKey)),
            (
                "age|LOAN|account|num_loans|person_income|customer_age|branch_code|branch_id|\
                 zip_code|DAYS_ID_PUBLISH|phone_calls|login_num|number|paid|",
                None,
            ),
        ];
        for (names, expected) in cases {
            for name in names.split('|') {
                assert_eq!(KeyName::of(name), expected, "{name}");
            }
        }
    }

    #[test]
    fn a_name_says_whether_its_column_tells_records_or_people_apart() {
        for name in
            ["Ticket #", "LoanNr_ChkDgt", "case", "Antragsnummer", "TICKETNO", "№", "Unnamed: 0"]
        {
            assert!(names_unique_key(name), "{name}");
        }
        for name in ["income", "num_views", "# of calls", "total_number_of_views"] {
            assert!(!names_unique_key(name), "{name}");
        }
        for name in ["address", "address_line1", "home_phone_2", "EmailAddress", "mobile_no"] {
            assert!(names_people(name), "{name}");
        }
        for name in ["address_state", "mobile_brand", "email_domain", "phone type"] {
            assert!(!names_people(name), "{name}");
        }
    }
}
