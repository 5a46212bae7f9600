"""Tells a record's own id from that of the post which it answers."""

from tingchao.ingest.fields import Layout
from tingchao.ingest.ids import best_id, in_order_of_posting, may_be_row_number
from tingchao.ingest.values import MAX_NAME_LENGTH, Record, as_name, is_blank, storable

_OBJECT_ID = 24  # hexadecimal digits, as MongoDB and Xiaohongshu make them


def written_ids(flat: Record, layout: Layout, fields: Record) -> tuple[str, str]:
    """The record's own id and its parent's. Either is empty where the record does not tell it."""
    written, bid, parent = as_name(fields, "id"), as_name(fields, "bid"), ""
    columns = layout.get("id", [])
    if len(written) == _OBJECT_ID and written == flat.get("_id"):  # MongoDB's own, which each crawl makes anew
        others = [*(other_id(flat[column]) for column in columns if column != "_id"), best_id("", bid, "")]
        written = next((other for other in others if not may_be_row_number(other)), written)
    is_damaged = "\ufffd" in written
    post_id = best_id("" if is_damaged else written, bid, url_in(fields))
    if is_damaged and not post_id:
        raise ValueError("its id is damaged")
    for column in columns if len(columns) > 1 else ():
        if (other := other_id(flat[column])) == post_id:
            continue
        if pair := in_order_of_posting(post_id, other):
            parent, post_id = pair
        elif column == "id" and len(other) == len(post_id) == _OBJECT_ID:  # a comment has `id` beside `note_id`
            parent, post_id = post_id, other
    if bid.isdigit() and in_order_of_posting(bid, post_id) == (bid, post_id):  # `mblog_id`, in a list of reposts
        parent = bid
    if "parent" in layout or "parent_url" in layout:
        named = [other_id(flat[column]) for column in layout.get("parent", ())]
        named += [parent, best_id("", "", url_in(fields, "parent_url"))]
        parent = next((found for found in named if found and found != post_id), "")
    return post_id, parent


def other_id(value: object) -> str:
    """Another post's id, where 0 and -1 stand for none."""
    if type(value) not in (str, int, float) or is_blank(value):
        return ""
    written = storable(str(value)).strip()
    return best_id(written, "", "") if len(written) <= MAX_NAME_LENGTH and written not in ("0", "0.0", "-1") else ""


def url_in(fields: Record, name: str = "url") -> str:
    return str(fields.get(name, ""))[:MAX_NAME_LENGTH]
