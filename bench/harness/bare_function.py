"""The least that a function with state can do: read one Firestore document."""

import json
import os
from functools import cache

import functions_framework
from flask import Request
from google.cloud import firestore


@cache
def _client() -> firestore.Client:
    return firestore.Client(project=os.environ["GOOGLE_CLOUD_PROJECT"])


@functions_framework.http
def tick(request: Request) -> str:
    document = _client().document("heartbeats/default/documents/state").get()
    return json.dumps({"status": "idle" if document.exists else "failed"})
