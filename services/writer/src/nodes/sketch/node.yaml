service: writer
needs: [material, guidance]
signals: [ok]
prompts: [sketch]
on_failure: degrade
loss: the draft had no first attempt to better
