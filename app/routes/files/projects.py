"""Opening a project file."""

from fastapi import APIRouter, UploadFile

from backprop_playground.app.dependencies import CurrentVisitor
from backprop_playground.app.projects import import_project
from backprop_playground.app.schemas.summary import Summary

router = APIRouter(tags=["Export and import"])


@router.post("/imports/project", status_code=201)
async def open_project(visitor: CurrentVisitor, file: UploadFile) -> Summary:
    """Takes what `export?format=project` gave, here or on another install."""
    return await (await import_project(visitor, await file.read())).summary()
