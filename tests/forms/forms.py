"""Ways in which people, editors and spreadsheets save a file."""

import csv
import datetime
import gzip
import io
import re
import unicodedata

import xlsxwriter


def decomposed(text):
    return unicodedata.normalize("NFD", text)


def marked(encoding):
    return lambda text: f"\ufeff{text}".encode(encoding)


# From a text to a file that must read the same.
TEXT_FORMS = {
    **{f"{name} with a mark": marked(name) for name in ("utf-8", "utf-16-le", "utf-16-be")},
    "utf-32": marked("utf-32-le"),
    "utf-16 with no mark": lambda text: text.encode("utf-16-le"),
    "notepad's unicode": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "two marks": lambda text: f"\ufeff\ufeff{text}",
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "crcrlf": lambda text: text.replace("\n", "\r\r\n"),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 2),
    "no last line end": str.rstrip,
    "empty lines": lambda text: "\n\n" + text.replace("\n", "\n\n"),
    "lines of spaces": lambda text: text.replace("\n", "\n  \n"),
    "padded with nuls": lambda text: text + "\0" * 20,
    "decomposed accents": decomposed,
}
# To a file that must be refused, and what the message must say.
REFUSED_TEXT_FORMS = {
    "windows-1252": (lambda text: text.encode("cp1252", "replace"), r":\d+: .*save .* as UTF-8"),
    "mac roman": (lambda text: text.encode("mac-roman", "replace"), r":\d+: .*save .* as UTF-8"),
    "cut utf-16": (lambda text: text.encode("utf-16")[:-1], "UTF-8"),
    "textedit's rtf": (lambda text: "{\\rtf1\\ansi\n" + text + "}", "rich text"),
    "gzip": (lambda text: gzip.compress(text.encode()), "gzip"),
}


def cells(pattern, change):
    """Change each cell under the header that is all of `pattern`."""
    return lambda rows: [
        rows[0],
        *([change(c) if re.fullmatch(pattern, c) else c for c in row] for row in rows[1:]),
    ]


def titles(change):
    return lambda rows: [list(map(change, rows[0])), *rows[1:]]


def column(names, change, only_row=None):
    def changed(rows):
        header, *body = rows
        return [header] + [
            [
                change(c) if t in names and only_row in (None, n) else c
                for t, c in zip(header, row, strict=True)
            ]
            for n, row in enumerate(body)
        ]

    return changed


def dates(form):
    return cells(r"\d{4}-\d\d-\d\d", lambda c: datetime.date.fromisoformat(c).strftime(form))


def numbers(change):
    return cells(r"\d+\.\d+", lambda c: change(float(c)))


def clock(seconds):
    return f"{int(float(seconds) // 60)}:{float(seconds) % 60:06.3f}"


def in_milliseconds(rows):
    if "end" not in rows[0]:
        return rows
    rows = column(("start", "end"), lambda c: str(round(1000 * float(c))))(rows)
    return titles(lambda title: f"{title} (ms)" if title in ("start", "end") else title)(rows)


DATES = ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d-%b-%y", "%B %d, %Y", "%Y%m%d")
LABELS = ("speaker", "type", "task", "site", "sex", "split")
# From rows to rows that must read the same.
ROW_FORMS = {
    "capital titles": titles(str.upper),
    "titles as words": titles(lambda title: f" {title.replace('_', ' ').title()}: "),
    "titles with no-break spaces": titles(lambda title: f"{title}\xa0"),
    "title rows": lambda rows: [["Study, second round"], [], *rows],
    "export details": lambda rows: [["Exported", "2024-01-31"], ["By", "Zoë"], [""], *rows],
    "empty rows": lambda rows: [r for row in rows for r in (row, [""] * len(row), [])],
    "header twice": lambda rows: [*rows[:2], rows[0], *rows[2:]],
    "columns reversed": lambda rows: [row[::-1] for row in rows],
    "empty columns": lambda rows: [["", *row, "", ""] for row in rows],
    "separator after each row": lambda rows: [rows[0], *([*row, ""] for row in rows[1:])],
    "pandas' index": lambda rows: [[str(n or ""), *row] for n, row in enumerate(rows)],
    "padded cells": cells(".+", lambda c: f" {c} "),
    "no-break spaces": cells(".* .*", lambda c: c.replace(" ", "\xa0")),
    "zero-width spaces": cells(".+", lambda c: f"{c}\u200b"),
    "one row decomposed": lambda rows: [rows[0], list(map(decomposed, rows[1])), *rows[2:]],
    "one row's labels in capitals": column(LABELS, str.upper, only_row=1),
    "one row's model in capitals": lambda rows: (
        rows if "wer" in rows[0] else column(("model",), str.upper, only_row=0)(rows)
    ),
    "keywords with a period": column(("sex", "split"), "{}.".format),
    "people in capitals": lambda rows: (
        column(("person",), str.upper)(rows) if "id" not in rows[0] else rows
    ),
    "people without leading zeros": column(("person",), lambda c: c.lstrip("0")),
    "decimal commas": numbers(lambda n: f"{n:g}".replace(".", ",")),
    "thousands commas": numbers("{:,}".format),
    "thousands points": numbers(lambda n: f"{n:,}".translate(str.maketrans(",.", ".,"))),
    "thousands spaces": numbers(lambda n: f"{n:,}".translate(str.maketrans(",.", "\u202f,"))),
    "exponents": numbers("{:E}".format),
    "clock times": column(("start", "end"), clock),
    "milliseconds": in_milliseconds,
    **{f"dates as {form}": dates(form) for form in (*DATES, "%Y-%m-%dT10:30:00")},
}


def delimited(delimiter, encoding="utf-8", head="", **dialect):
    def save(rows):
        csv.writer(text := io.StringIO(), delimiter=delimiter, **dialect).writerows(rows)
        return (head + text.getvalue()).encode(encoding)

    return save


def typed(cell):
    """As a spreadsheet takes what is typed into it."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d", cell):
        return datetime.date.fromisoformat(cell)
    return float(cell) if re.fullmatch(r"(0|[1-9]\d*)(\.\d+)?", cell) else cell


def workbook(prepare=lambda book: None, is_merged=False, corner=(0, 0), **options):
    def save(rows):
        content = io.BytesIO()
        with xlsxwriter.Workbook(content, {"default_date_format": "d/m/yy", **options}) as book:
            prepare(book)
            (sheet := book.add_worksheet()).activate()
            top, left = corner
            for number, row in enumerate(rows):
                sheet.write_row(top + number, left, list(map(typed, row)))
            for place, cell in enumerate(rows[1] if is_merged else []):
                if cell == rows[2][place] and typed(cell) == cell:
                    sheet.merge_range(top + 1, left + place, top + 2, left + place, cell)
        return content.getvalue()

    return save


def with_other_sheets(book):
    book.add_worksheet("Notes").write(0, 0, "read me")
    book.add_worksheet("Empty")
    (hidden := book.add_worksheet("Old")).write_row(0, 0, ["id", "person", "split", "word"])
    hidden.hide()


# From rows to a file, and its suffix. Every form of rows is saved in each of the first two.
CONTAINERS = {
    "semicolons": (".csv", delimited(";", "utf-8-sig")),
    "workbook": (".xlsx", workbook()),
    "commas": (".csv", delimited(",")),
    "tabs": (".tsv", delimited("\t")),
    "bars": (".txt", delimited("|")),
    "excel's unicode text": (".txt", delimited("\t", "utf-16")),
    "the rating page's csv": (".csv", delimited(",", "utf-8-sig", quoting=csv.QUOTE_ALL)),
    "a separator line": (".csv", delimited(";", head="sep=;\r\n")),
    "workbook in capitals": (".XLSX", workbook()),
    "workbook with other sheets": (".xlsx", workbook(with_other_sheets)),
    "workbook from c3": (".xlsx", workbook(corner=(2, 2))),
    "workbook with merged cells": (".xlsx", workbook(is_merged=True, corner=(2, 1))),
    "workbook with inline text": (".xlsx", workbook(constant_memory=True)),
    "workbook from an old mac": (".xlsx", workbook(date_1904=True)),
}
