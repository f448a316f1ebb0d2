"""Read a corpus through its builder, and put the records in terms that a test can state."""

from hf_relx.corpora.corpus import open_corpus


def read(builder_class, root, **options):
    """The records of every split, by id, and the report."""
    builder = builder_class(root, **options)
    builder.download_and_prepare()
    records = {row["id"]: row for rows in builder.as_dataset().values() for row in rows}
    return records, builder.summary


def read_one(builder_class, root, **options):
    records, report = read(builder_class, root, **options)
    [record] = records.values()
    return record, report


def ids_by_split(spec, **options):
    corpus = open_corpus(spec, options)
    return {split: [record["id"] for record in corpus.records(split)] for split in corpus.splits}


def mentions(record):
    return [record["text"][entity["start"] : entity["end"]] for entity in record["entities"]]


def heads(record):
    return [record["text"][slice(*entity["head_span"])] for entity in record["entities"]]


def relations(record):
    names = mentions(record)
    return [(names[relation["head"]], relation["type"], names[relation["tail"]]) for relation in record["relations"]]


def sentences(record):
    return [record["text"][start:end] for start, end in record["sentences"]]


def listed(entries, words):
    """The items under the one description that has these words."""
    [items] = [items for description, items in entries.items() if words in description]
    return items
