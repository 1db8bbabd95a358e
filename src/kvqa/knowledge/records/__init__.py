"""The user's own tables as typed records: what they hold, how they join, and how a row is found by name or code."""

from kvqa.knowledge.records.catalogue import Catalogue
from kvqa.knowledge.records.column import Column, ColumnType
from kvqa.knowledge.records.joins import Join
from kvqa.knowledge.records.mentions import Mention
from kvqa.knowledge.records.table import Record, Table

__all__ = ["Catalogue", "Column", "ColumnType", "Join", "Mention", "Record", "Table"]
