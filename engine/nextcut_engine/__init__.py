"""The engine: decodes and analyses media, and answers over gRPC. It knows no timelines."""
