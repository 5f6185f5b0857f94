service: router
signals: [ok]
on_failure: review
loss: no other way was tried
