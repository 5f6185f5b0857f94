//! The inkloop.v1 protobuf messages and gRPC services.
