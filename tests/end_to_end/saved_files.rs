//! Files as people save them give what the clean file gives.
