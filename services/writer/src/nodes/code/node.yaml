service: writer
needs: [material, guidance]
signals: [ok]
prompts: [code]
on_failure: review
loss: the text could not be finished
