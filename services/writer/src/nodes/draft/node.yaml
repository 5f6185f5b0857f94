service: writer
needs: [material, guidance]
signals: [ok, more]
prompts: [draft, resize, continue, retitle, question]
on_failure: review
loss: the text could not be finished
