"""Uploaded tables: reading one, seeing what was understood, and planning to train on it."""

from typing import Annotated

from fastapi import APIRouter, Form, UploadFile

from backprop_playground.app.data.preview import Plan, Preview, plan, preview
from backprop_playground.app.data.spreadsheet import CsvResponse, csv_download
from backprop_playground.app.dependencies import CurrentVisitor
from backprop_playground.app.schemas.answer import Answer
from backprop_playground.app.storage.files import Entry
from backprop_playground.app.tables import ReadOptions, read_table
from backprop_playground.app.tables.limits import check_bytes
from backprop_playground.core.data.spec import TableChoices, TableData

router = APIRouter(tags=["Tables"])

NAME_CHARACTERS = 200


class UploadedTable(Preview):
    id: str
    name: str


class ListedTable(Answer):
    id: str
    name: str
    rows: int
    columns: int


@router.post("/tables", status_code=201)
async def upload_table(
    visitor: CurrentVisitor,
    file: UploadFile,
    options: Annotated[
        str, Form(description='JSON that settles how to read it, such as {"header": false}.')
    ] = "{}",
) -> UploadedTable:
    """Read a CSV, TSV, aligned text or xlsx file, and say what was understood."""
    reading = ReadOptions.model_validate_json(options)
    check_bytes(file.size or 0)
    table = await visitor.compute(lambda: read_table(file.file.read(), reading))
    about = await visitor.compute(lambda: preview(table, reading).model_dump(mode="json"))
    name = (file.filename or "table")[:NAME_CHARACTERS]
    id = await visitor.compute(lambda: visitor.tables.add(table, name, about=about))
    return UploadedTable(id=id, name=name, **about)


@router.get("/tables")
async def list_tables(visitor: CurrentVisitor) -> list[ListedTable]:
    return [_listed(entry) for entry in await visitor.compute(visitor.tables.entries)]


@router.get("/tables/{table_id}")
async def get_table(visitor: CurrentVisitor, table_id: str) -> UploadedTable:
    entry = await visitor.compute(lambda: visitor.tables.entry(table_id))
    return UploadedTable(id=entry.id, name=entry.name, **entry.about)


@router.delete("/tables/{table_id}", status_code=204)
async def delete_table(visitor: CurrentVisitor, table_id: str) -> None:
    """Refused while a listed network trains on the table."""
    await visitor.compute(lambda: visitor.tables.delete(table_id))


@router.post("/tables/{table_id}/plan")
async def plan_training(visitor: CurrentVisitor, table_id: str, choices: TableChoices) -> Plan:
    """What a network would learn from, given these choices. Send `{}` for the proposals."""
    spec = TableData(table=table_id, **dict(choices))
    return await visitor.compute(lambda: plan(spec, visitor.tables.get(table_id)))


@router.get("/tables/{table_id}/data.csv", response_class=CsvResponse, status_code=200)
async def download_table(visitor: CurrentVisitor, table_id: str) -> CsvResponse:
    """The table as it was understood."""
    table = await visitor.compute(lambda: visitor.tables.get(table_id))
    return csv_download(visitor, table.columns, "table")


def _listed(entry: Entry) -> ListedTable:
    about = entry.about
    return ListedTable(
        id=entry.id, name=entry.name, rows=about["rows"], columns=len(about["columns"])
    )
