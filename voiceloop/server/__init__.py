"""`voiceloop serve`: voices for other programs, over HTTP and Wyoming."""
