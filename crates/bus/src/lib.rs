//! JetStream: checkpoints, leases, asks and the worker loop.
