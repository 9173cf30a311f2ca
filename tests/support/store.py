"""Reads a store as docs/store-format.md describes it, with none of unturn's code."""

import contextlib
import ctypes
import hashlib
import io
import sqlite3
import struct

ZSTD = ctypes.CDLL("libzstd.so.1")
ZSTD.ZSTD_decompress.restype = ctypes.c_size_t
ZSTD.ZSTD_decompress.argtypes = [ctypes.c_char_p, ctypes.c_size_t] * 2
PACK_HEAD = b"unturn pack 1\n"
MODES = [0, 0o644, 0o755, 0o664, 0o775, 0o600, 0o700]
FILE, SYMLINK, DIRECTORY, GAP = 1, 2, 3, 4


def sql(p, statement, *values):
    with contextlib.closing(sqlite3.connect(p.store / "unturn.db", timeout=60)) as db, db:
        return db.execute(statement, values).fetchall()


def disk_bytes(p):
    return sum(f.stat().st_size for f in p.store.rglob("*") if f.is_file() and f.parent.name != "logs")


def packs(p):
    return sorted((p.store / "packs").glob("*.utpack"))


def varint(stream):
    value = shift = 0
    while True:
        byte = stream.read(1)[0]
        value, shift = value | (byte & 0x7f) << shift, shift + 7
        if byte < 0x80:
            return value


def records(p):
    """Yields (id, is_list, bytes) for all that the packs hold, indexed or not."""
    for pack in packs(p):
        stream = io.BytesIO(pack.read_bytes())
        assert stream.read(len(PACK_HEAD)) == PACK_HEAD
        while head := stream.read(28):
            magic, checksum, _, table_size, packed_size, plain_size = struct.unpack("<4s8s4I", head)
            table, packed = stream.read(table_size), stream.read(packed_size)
            assert (magic, checksum) == (b"\xb1UTb", hashlib.sha256(head[12:] + table).digest()[:8])
            plain = ctypes.create_string_buffer(plain_size)
            assert ZSTD.ZSTD_decompress(plain, plain_size, packed, packed_size) == plain_size
            lines, contents = io.BytesIO(table), io.BytesIO(plain.raw)
            while name := lines.read(32):
                field = varint(lines)
                yield name, field & 1, contents.read(field >> 1)


def holds(p, needle):
    """Whether the bytes are anywhere in the store, packed or plain."""
    return (any(needle in data for _, _, data in records(p))
            or any(needle in f.read_bytes() for f in p.store.rglob("*") if f.is_file()))


def read_entry(stream):
    """(type, mode, id)"""
    head = stream.read(1)[0]
    kind, code = head & 7, head >> 3 & 7
    if kind == GAP and varint(stream) in (6, 9):
        varint(stream)
    if kind not in (FILE, SYMLINK, DIRECTORY):
        return kind, 0, None
    mode = varint(stream) if code == 7 else MODES[code]
    for _ in range(1 + (head >> 7) + (2 if kind == DIRECTORY else 1)):
        varint(stream)
    return kind, mode, stream.read(32)


class Reader:
    def __init__(self, p):
        self.project = p
        self.records = {name: (is_list, data) for name, is_list, data in records(p)}

    def object(self, name):
        is_list, data = self.records[name]
        if is_list:
            assert data[-32:] == hashlib.sha256(name + data[:-32]).digest()
            data = b"".join(self.object(data[at:at + 32]) for at in range(0, len(data) - 32, 32))
        assert hashlib.sha256(data).digest() == name
        return data

    def files(self, tree, prefix=b""):
        data = self.object(tree)
        stream = io.BytesIO(data)
        while stream.tell() < len(data):
            path = prefix + b"".join(iter(lambda: stream.read(1), b"\0"))
            kind, mode, name = read_entry(stream)
            if kind == DIRECTORY:
                yield from self.files(name, path + b"/")
            elif name:
                yield path, (mode, self.object(name))

    def checkpoint(self, number):
        """Maps each file's and link's path to its mode and bytes."""
        query = "SELECT snapshot FROM captures WHERE number = ? AND step = 0"
        (snapshot,), = sql(self.project, query, number)
        return dict(self.files(read_entry(io.BytesIO(snapshot))[2]))
