"""The gRPC server and its life cycle."""
