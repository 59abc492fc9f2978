// Runs on the audio thread, and posts the microphone's unprocessed samples to the page.
const BLOCK_SIZE = 1024;

registerProcessor("capture", class extends AudioWorkletProcessor {
  block = new Float32Array(BLOCK_SIZE);
  sampleCount = 0;

  process([[samples]]) {
    for (const sample of samples ?? []) {
      this.block[this.sampleCount++] = sample;
      if (this.sampleCount === BLOCK_SIZE) {
        this.port.postMessage(this.block);
        this.sampleCount = 0;
      }
    }
    return true;
  }
});
