service: research
signals: [ok, empty]
on_failure: degrade
loss: only supplied, stored and cached sources were searched, by keyword
