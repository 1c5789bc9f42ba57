//! Importing and exporting other tools' models.
