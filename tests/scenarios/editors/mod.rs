//! Real editors through the proxy.
