service: memory
signals: [ok]
on_failure: degrade
loss: no lessons were recalled
