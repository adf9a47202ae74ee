"""The baseline: LlamaIndex, all-MiniLM-L6-v2 and Chroma, wired as their tutorials do.

Usage: python stock.py ingest STORE FOLDER [CHUNK_TOKENS] | search STORE QUERY | serve STORE PORT | mcp STORE
Needs the `baseline` extra. With no arguments it only downloads its model.
"""

import sys

import chromadb
from llama_index.core import Settings, SimpleDirectoryReader, StorageContext, VectorStoreIndex
from llama_index.embeddings.huggingface import HuggingFaceEmbedding
from llama_index.vector_stores.chroma import ChromaVectorStore

Settings.embed_model = HuggingFaceEmbedding(model_name="sentence-transformers/all-MiniLM-L6-v2")


def vector_store(store: str) -> ChromaVectorStore:
    return ChromaVectorStore(chromadb.PersistentClient(store).get_or_create_collection("documents"))


def ingest(store: str, folder: str, chunk_tokens: str = "") -> None:
    if chunk_tokens:
        Settings.chunk_size, Settings.chunk_overlap = int(chunk_tokens), 20
    documents = SimpleDirectoryReader(folder, recursive=True).load_data()
    VectorStoreIndex.from_documents(documents, StorageContext.from_defaults(vector_store=vector_store(store)))


def retriever(store: str, k: int = 5):
    return VectorStoreIndex.from_vector_store(vector_store(store)).as_retriever(similarity_top_k=k)


def search(store: str, query: str) -> None:
    for found in retriever(store).retrieve(query):
        print(found.score, found.text)


def hits(finder, query: str) -> dict:
    return {
        "hits": [{"text": one.text, "score": one.score, **one.metadata} for one in finder.retrieve(query)]
    }


def mcp(store: str) -> None:
    from mcp.server import MCPServer

    app, finder = MCPServer("stock"), retriever(store)

    @app.tool()
    def search(query: str) -> dict:
        return hits(finder, query)

    app.run("stdio")


def serve(store: str, port: str) -> None:
    import uvicorn
    from fastapi import FastAPI

    app, finder = FastAPI(), retriever(store)

    @app.get("/healthz")
    def healthz() -> dict:
        return {}

    @app.post("/v1/search")
    def find(body: dict) -> dict:
        return hits(finder, body["query"])

    uvicorn.run(app, port=int(port), log_level="warning", access_log=False)


if __name__ == "__main__":
    if sys.argv[1:]:
        {"ingest": ingest, "search": search, "serve": serve, "mcp": mcp}[sys.argv[1]](*sys.argv[2:])
