/*
 * The Scorelet runtime. Generated from the crate scorelet-ffi: do not edit.
 *
 * - The caller owns all memory. Nothing is allocated, and nothing needs closing.
 * - Every call returns a status, and only SCORELET_OK means that its results are there.
 * - No pointer may be NULL. Each must be valid for the length beside it, which counts elements.
 * - What a call writes may not overlap its other buffers, the scorelet_model or the model's bytes.
 * - Text is UTF-8 with a length. It needs no NUL at its end.
 * - A row is one float per field: the number, a category's index, or NaN for a gap.
 * - One model serves any number of threads, each with a workspace of its own.
 */

#ifndef SCORELET_H
#define SCORELET_H

#include <stddef.h>
#include <stdint.h>

/**
 * The model has no cut-offs, or the call failed.
 */
#define SCORELET_NO_DECISION 0

/**
 * The risk is below the cut-offs.
 */
#define SCORELET_APPROVE 1

/**
 * The risk lies between the cut-offs, or a field is unlike training.
 */
#define SCORELET_REFER 2

/**
 * The risk is at or above the upper cut-off.
 */
#define SCORELET_DECLINE 3

/**
 * The bits of the NaN that a failed `scorelet_set_` call leaves in its cell, in place of the last
 * applicant's value. Every call that reads a row rejects it with `SCORELET_REFUSED_CELL`.
 */
#define SCORELET_REFUSED_BITS 2144054720

/**
 * A gap or a special code where training saw too few to learn from.
 */
#define SCORELET_NOTE_UNEXPECTED_GAP 1

/**
 * A category that the model does not hold. It is scored as "other".
 */
#define SCORELET_NOTE_UNKNOWN_CATEGORY 2

/**
 * A number far outside those that training saw.
 */
#define SCORELET_NOTE_OUT_OF_RANGE 4

/**
 * `SCORELET_OK`, or why a call failed.
 */
typedef int32_t scorelet_status;

/**
 * An opened model. It points into the model's bytes and owns nothing, so it can be copied, shared
 * between threads and dropped at any time.
 */
typedef struct scorelet_model {
    /**
     * Private.
     */
    size_t opaque[24];
} scorelet_model;

/**
 * An applicant's points and decision.
 */
typedef struct scorelet_assessment {
    /**
     * More points mean less risk.
     */
    float points;
    /**
     * `SCORELET_APPROVE`, `SCORELET_REFER`, `SCORELET_DECLINE` or `SCORELET_NO_DECISION`.
     */
    uint32_t decision;
    /**
     * The first field that has a note, or -1. Such an applicant is never approved.
     */
    int32_t unusual_field;
} scorelet_assessment;

/**
 * What a caller needs to know to score.
 */
typedef struct scorelet_info {
    /**
     * The length of a row, or 0 for a model of documents.
     */
    size_t field_count;
    /**
     * How many probabilities a row gets.
     */
    size_t class_count;
    /**
     * The smallest workspace, at any address.
     */
    size_t workspace_bytes;
    /**
     * The workspace in which batches run fastest.
     */
    size_t batch_workspace_bytes;
    /**
     * The length of a drift buffer, or 0 if the model gives neither drift nor reasons.
     */
    size_t drift_bytes;
    /**
     * Names the model in a log. Signing does not change it.
     */
    uint8_t fingerprint[16];
} scorelet_info;

/**
 * UTF-8 text inside the model's bytes. It does not end in NUL: print it with `%.*s`.
 */
typedef struct scorelet_text {
    /**
     * Its first byte.
     */
    const char *data;
    /**
     * Its length in bytes.
     */
    size_t len;
} scorelet_text;

/**
 * One input of a model.
 */
typedef struct scorelet_field {
    /**
     * The column's name.
     */
    struct scorelet_text name;
    /**
     * 1 for a category field and 0 for a number.
     */
    uint32_t is_category;
    /**
     * How many categories it holds. This is also the index that stands for any other.
     */
    uint32_t category_count;
} scorelet_field;

/**
 * A document being read. It needs its workspace, and the model's bytes, until it is finished.
 */
typedef struct scorelet_document {
    /**
     * Private.
     */
    uint64_t opaque[40];
} scorelet_document;

/**
 * How much of a document the model knew.
 */
typedef struct scorelet_known {
    /**
     * How many different terms, stop words aside.
     */
    uint32_t terms;
    /**
     * The share of the words, stop words included.
     */
    float share;
    /**
     * 1 if that is too little for any class. The probabilities then mean little.
     */
    uint32_t is_other;
} scorelet_known;

/**
 * The call succeeded.
 */
#define SCORELET_OK 0

/**
 * A pointer is NULL or misaligned, or a buffer to write overlaps another, or the model.
 */
#define SCORELET_BAD_POINTER 1

/**
 * A length does not suit the model.
 */
#define SCORELET_BAD_LENGTH 2

/**
 * The workspace is shorter than `workspace_bytes`.
 */
#define SCORELET_SMALL_WORKSPACE 3

/**
 * The model has not been opened, or the document has not been begun.
 */
#define SCORELET_NOT_OPEN 4

/**
 * There is no field, class or category of that index or name.
 */
#define SCORELET_NOT_FOUND 5

/**
 * A number was given to a category field, or a category to a number field.
 */
#define SCORELET_WRONG_TYPE 6

/**
 * The text for a number field is neither a number nor a gap.
 */
#define SCORELET_NOT_A_NUMBER 7

/**
 * The text is not UTF-8.
 */
#define SCORELET_NOT_UTF8 8

/**
 * The model's arithmetic overflowed.
 */
#define SCORELET_NOT_FINITE 9

/**
 * The processor flushes subnormal numbers to zero, or does not round to nearest.
 */
#define SCORELET_FLOAT_MODE 10

/**
 * A row stored in the model did not give its expected bits.
 */
#define SCORELET_SELF_TEST_FAILED 11

/**
 * The model was trained without a bad class, so it gives no points.
 */
#define SCORELET_NO_POLICY 12

/**
 * The model holds no profile of training rows, which reasons and drift need.
 */
#define SCORELET_NO_PROFILE 13

/**
 * The drift buffer is neither all zeros nor filled by this model.
 */
#define SCORELET_FOREIGN_BUFFER 14

/**
 * A row was given to a model of documents, or a document to a model of rows.
 */
#define SCORELET_WRONG_KIND 15

/**
 * The row holds `SCORELET_REFUSED_BITS`, since a call failed to set one of its cells.
 */
#define SCORELET_REFUSED_CELL 16

/**
 * The probabilities are not from 0 to 1 with a sum of 1, so no successful scoring gave them.
 */
#define SCORELET_NOT_PROBABILITIES 17

/**
 * The text matches no category, and might if its accents were composed (Unicode's NFC).
 */
#define SCORELET_NOT_COMPOSED 18

/**
 * The bytes do not start as a model file does.
 */
#define SCORELET_NOT_A_MODEL 20

/**
 * There are fewer bytes than the file states.
 */
#define SCORELET_TRUNCATED 21

/**
 * The checksum does not match, or there are more bytes than the file states.
 */
#define SCORELET_DAMAGED 22

/**
 * The file's format version needs a newer library.
 */
#define SCORELET_NEWER_VERSION 23

/**
 * The checksum matches, but the contents break a rule of the format.
 */
#define SCORELET_MALFORMED 24

/**
 * The model needs a library built with the `dense` feature.
 */
#define SCORELET_NEEDS_DENSE 25

/**
 * The model needs a library built with the `trees` feature.
 */
#define SCORELET_NEEDS_TREES 26

/**
 * The model has no signature.
 */
#define SCORELET_UNSIGNED 27

/**
 * No trusted key made the signature.
 */
#define SCORELET_WRONG_SIGNATURE 28

/**
 * The model's serial number is too low.
 */
#define SCORELET_OUTDATED 29

/**
 * The model needs a library built with the `soft-trees` feature.
 */
#define SCORELET_NEEDS_SOFT_TREES 30

/**
 * The model needs a library built with the `convolution` feature.
 */
#define SCORELET_NEEDS_CONVOLUTION 31

/**
 * The model needs a library built with the `distances` feature.
 */
#define SCORELET_NEEDS_DISTANCES 32

/**
 * The model needs a library built with the `text` feature.
 */
#define SCORELET_NEEDS_TEXT 33

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Gives the points and the decision for a row and the probabilities that scoring it gave.
 *
 * A failure writes `SCORELET_NO_DECISION`, unless `model` or `assessment` is a bad pointer.
 */
scorelet_status scorelet_assess(const struct scorelet_model *model,
                                const float *row,
                                size_t row_len,
                                const float *probabilities,
                                size_t probabilities_len,
                                struct scorelet_assessment *assessment);

/**
 * Writes what each of a scored row's `field_count` fields cost, and the typical applicant's score.
 *
 * With a bad class, both are in points: `typical` less all costs is this row's points. A cost of
 * under a point is no reason, so it is given as 0 and comes off `typical` instead, but a declined
 * applicant always keeps one. Otherwise they are log-odds of the positive class, or with more than two
 * classes of the predicted one, and the costs add to `typical`.
 */
scorelet_status scorelet_explain(const struct scorelet_model *model,
                                 const float *row,
                                 size_t row_len,
                                 const float *probabilities,
                                 size_t probabilities_len,
                                 void *workspace,
                                 size_t workspace_len,
                                 float *costs,
                                 size_t costs_len,
                                 float *typical);

/**
 * Writes up to `fields_len` fields whose cost is above zero, the worst first, and their `count`.
 */
scorelet_status scorelet_top_reasons(const float *costs,
                                     size_t costs_len,
                                     size_t *fields,
                                     size_t fields_len,
                                     size_t *count);

/**
 * Counts scored rows, which lie one after another, in a buffer of exactly `drift_bytes`.
 *
 * Zero the buffer to start. It then holds only the model's fingerprint and counts per bin, and can
 * be sent as it is to `scorelet drift`.
 */
scorelet_status scorelet_count_drift(const struct scorelet_model *model,
                                     const float *rows,
                                     size_t rows_len,
                                     const float *probabilities,
                                     size_t probabilities_len,
                                     void *buffer,
                                     size_t buffer_len);

/**
 * Writes `field_count + 1` population stability indices: each field's, and last the score's.
 */
scorelet_status scorelet_get_psi(const struct scorelet_model *model,
                                 const void *buffer,
                                 size_t buffer_len,
                                 float *psi,
                                 size_t psi_len);

/**
 * Gives the model's sizes and fingerprint.
 */
scorelet_status scorelet_get_info(const struct scorelet_model *model, struct scorelet_info *info);

/**
 * Describes the field at `index` of a row.
 */
scorelet_status scorelet_get_field(const struct scorelet_model *model,
                                   size_t index,
                                   struct scorelet_field *field);

/**
 * Finds the field with exactly this name.
 */
scorelet_status scorelet_find_field(const struct scorelet_model *model,
                                    const char *name,
                                    size_t name_len,
                                    size_t *index);

/**
 * Gives the name of one of a field's categories.
 */
scorelet_status scorelet_get_category(const struct scorelet_model *model,
                                      size_t field,
                                      size_t index,
                                      struct scorelet_text *name);

/**
 * Gives the label of the class at `index` of the probabilities.
 */
scorelet_status scorelet_get_class(const struct scorelet_model *model,
                                   size_t index,
                                   struct scorelet_text *label);

/**
 * Starts a document, for a model whose `field_count` is 0.
 */
scorelet_status scorelet_begin_document(const struct scorelet_model *model,
                                        void *workspace,
                                        size_t workspace_len,
                                        struct scorelet_document *document);

/**
 * Reads more of the text, as plain UTF-8. A chunk may end inside a word or a character, and bytes
 * that are not UTF-8 count as spaces.
 */
scorelet_status scorelet_feed_text(struct scorelet_document *document,
                                   const char *text,
                                   size_t text_len);

/**
 * The same for the title, which may come before or after the text.
 */
scorelet_status scorelet_feed_title(struct scorelet_document *document,
                                    const char *text,
                                    size_t text_len);

/**
 * Ends the document, and writes `class_count` probabilities and how much of it was known.
 */
scorelet_status scorelet_finish_document(struct scorelet_document *document,
                                         float *probabilities,
                                         size_t probabilities_len,
                                         struct scorelet_known *known);

/**
 * Checks all of a model file and opens it. A signature is allowed but not verified.
 *
 * The bytes must stay in place and unchanged while the model is in use. On failure `model` is left
 * as it was, so an older model in it stays open.
 */
scorelet_status scorelet_open(struct scorelet_model *model, const uint8_t *bytes, size_t bytes_len);

/**
 * Like `scorelet_open`, for a model signed by a trusted key with a serial number of `min_serial`
 * or more, which it stores in `serial`. `keys` holds one or more public keys of 32 bytes each.
 *
 * It needs a library built with the `signatures` feature.
 */
scorelet_status scorelet_open_signed(struct scorelet_model *model,
                                     const uint8_t *bytes,
                                     size_t bytes_len,
                                     const uint8_t *keys,
                                     size_t keys_len,
                                     uint32_t min_serial,
                                     uint32_t *serial);

/**
 * Sets a number field. NaN is a gap.
 */
scorelet_status scorelet_set_number(const struct scorelet_model *model,
                                    float *row,
                                    size_t row_len,
                                    size_t field,
                                    float value);

/**
 * Sets a category field from its name, which matches as it does in `scorelet_set_text`. An unknown
 * name is "other". Unlike that call, this links no number parser.
 */
scorelet_status scorelet_set_category(const struct scorelet_model *model,
                                      float *row,
                                      size_t row_len,
                                      size_t field,
                                      const char *text,
                                      size_t text_len);

/**
 * Sets any field from a cell's text, with the matcher that `scorelet predict` uses: letter case,
 * spaces around it, no-break spaces, `1` for `01` or `1.0`, `yes` for `true`, and `N/A` for a gap.
 *
 * Two things that only `scorelet predict` can read are refused:
 * - a number with a thousands separator, a decimal comma, a currency, a percent sign, brackets, or a
 *   dash other than a leading `-`, with `SCORELET_NOT_A_NUMBER`. A point is always the decimal mark.
 * - a category whose accents are separate characters, with `SCORELET_NOT_COMPOSED`.
 *
 * A file of format version 1 matches a category only in letter case and the spaces around it.
 */
scorelet_status scorelet_set_text(const struct scorelet_model *model,
                                  float *row,
                                  size_t row_len,
                                  size_t field,
                                  const char *text,
                                  size_t text_len);

/**
 * Writes the `SCORELET_NOTE_` flags of each field of a row.
 */
scorelet_status scorelet_get_notes(const struct scorelet_model *model,
                                   const float *row,
                                   size_t row_len,
                                   uint8_t *notes,
                                   size_t notes_len);

/**
 * Scores one row of `field_count` values into `class_count` probabilities.
 *
 * A failure makes them NaN, which no other call accepts. Nothing is written only if `model` or
 * `probabilities` is itself at fault.
 */
scorelet_status scorelet_score(const struct scorelet_model *model,
                               const float *row,
                               size_t row_len,
                               void *workspace,
                               size_t workspace_len,
                               float *probabilities,
                               size_t probabilities_len);

/**
 * Scores rows that start `stride` floats apart, and writes `class_count` probabilities for each.
 * `rows_len` counts floats, not rows; the last row may stop at its last field.
 */
scorelet_status scorelet_score_batch(const struct scorelet_model *model,
                                     const float *rows,
                                     size_t rows_len,
                                     size_t stride,
                                     void *workspace,
                                     size_t workspace_len,
                                     float *probabilities,
                                     size_t probabilities_len);

/**
 * Gives the predicted class: the one with the highest probability, or the first of several.
 */
scorelet_status scorelet_most_likely(const float *probabilities,
                                     size_t probabilities_len,
                                     size_t *index);

/**
 * Checks the processor's float mode, then scores the synthetic rows that the model carries and
 * compares their bits with the trainer's. Call it from the task that will score. It overwrites `row`.
 */
scorelet_status scorelet_self_test(const struct scorelet_model *model,
                                   float *row,
                                   size_t row_len,
                                   void *workspace,
                                   size_t workspace_len);

/**
 * A status in a few words, as a constant string that ends in NUL.
 */
const char *scorelet_status_text(scorelet_status status);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SCORELET_H */
