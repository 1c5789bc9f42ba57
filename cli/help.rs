//! The library's remedies, in the words of the command line.

use scorelet_trainer::{Error, ReadRemedy, Remedy, Warning};

/// What to do about an error or a warning.
pub fn advice(remedy: &Remedy) -> String {
    match remedy {
        Remedy::RaiseSizeLimit { least_bytes: Some(bytes) } => {
            format!("pass --max-size {bytes} or more, or leave columns out with --ignore")
        }
        Remedy::RaiseSizeLimit { least_bytes: None } => "raise --max-size".into(),
        Remedy::NameImportedTarget => "--target COL names it".into(),
        Remedy::NameImportedClasses => "--classes A,B names the model's classes in order".into(),
        Remedy::NameFieldsFromTable => "--data takes them from a table".into(),
        Remedy::SetUnmatchedColumnsAside => "they are matched in order; \
             set the other columns aside with --target COL and --ignore COL"
            .into(),
        Remedy::RaiseTolerance => "to accept the worst case, raise --tolerance".into(),
        Remedy::ExportHeader => "--to c takes any model".into(),
        Remedy::GenerateKey => "`scorelet keygen` makes one".into(),
        Remedy::Reading(remedy) => reading_advice(*remedy),
        Remedy::ReadAsCategory { column } => {
            format!("if the column holds codes, pass --type {:?}", format!("{column}=category"))
        }
        Remedy::ReadAsNumber { column } => {
            format!("if they are amounts, pass --type {:?}", format!("{column}=number"))
        }
        Remedy::DeclareCodes { column, codes } => {
            format!("if they are codes, pass --special {:?}", format!("{column}={codes}"))
        }
        Remedy::NameImportedMissing => {
            "if training took that number for a missing value, name it with --missing".into()
        }
        Remedy::GiveColumnType => "--type COL=number or COL=category keeps a column".into(),
        Remedy::UseFewerInputs => {
            "leave some columns out with --ignore, or use --model boost".into()
        }
        Remedy::IgnoreLeak => {
            "if a field is not known at the time of the decision, --ignore it".into()
        }
        Remedy::ProtectColumn => {
            "--protected COL keeps a column out and compares its groups".into()
        }
        Remedy::NameLearner => "name a learner with --model".into(),
        Remedy::NameTunableLearner => {
            "--tune needs a --model other than auto, and keeps what --set gives".into()
        }
        Remedy::LowerRate { to } => format!("lower the learning rate, as in --set rate={to}"),
        Remedy::KeepForTables { option } => format!("--{} is for tables", option.replace('_', "-")),
        Remedy::KeepNoColumn => "leave out --keep".into(),
        Remedy::ImportWithTable => "import it again with --data TABLE".into(),
        Remedy::SeeKeywords => {
            "`scorelet inspect` lists the keywords of a model of documents".into()
        }
    }
}

fn reading_advice(remedy: ReadRemedy) -> String {
    match remedy {
        ReadRemedy::SetSheet => "choose one with --sheet".into(),
        ReadRemedy::SetHeaderLine { likely: Some(line) } => {
            format!("if the header is on line {line}, pass --header-line {line}")
        }
        ReadRemedy::SetHeaderLine { likely: None } => "--header-line names another".into(),
        ReadRemedy::SetNoHeader => {
            "if the table has no header, --no-header names the columns column1, column2 and so on"
                .into()
        }
        ReadRemedy::SetDecimalMark => "pass --decimal point or --decimal comma".into(),
        ReadRemedy::SetDateOrder => "pass --date-order dmy or --date-order mdy".into(),
        ReadRemedy::SetEncoding { likely: Some(name) } => {
            format!("for text in {name} with no byte order mark, pass --encoding {name}")
        }
        ReadRemedy::SetEncoding { likely: None } => "--encoding names another".into(),
        ReadRemedy::SetTextColumn => "to read documents, name their column with --text COL".into(),
    }
}

/// An error with its causes, and the option that would mend it.
pub fn explain_error(error: &anyhow::Error) -> String {
    let remedy = error.chain().find_map(|cause| cause.downcast_ref::<Error>()?.remedy());
    match remedy {
        Some(remedy) => format!("{error:#}\n  help: {}", advice(remedy)),
        None => format!("{error:#}"),
    }
}

/// A warning, and the option that would settle it.
pub fn explain_warning(warning: &Warning) -> String {
    match &warning.remedy {
        Some(remedy) => format!("{warning}; {}", advice(remedy)),
        None => warning.to_string(),
    }
}

/// Moves each warning's remedy into its message, which is all that JSON and the report show.
pub fn word_remedies(warnings: &mut [Warning]) {
    for warning in warnings {
        warning.message = explain_warning(warning);
        warning.remedy = None;
    }
}
