service: memory
needs: [text]
signals: [ok]
on_failure: ignore
loss: nothing was learned
