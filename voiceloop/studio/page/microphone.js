// Microphone capture without the browser's audio processing, which a voice would learn.
const UNPROCESSED_AUDIO = { echoCancellation: false, noiseSuppression: false, autoGainControl: false, voiceIsolation: false };
const ERROR_MESSAGES = {
  NotAllowedError: "the microphone was refused. Allow it with the icon beside this page's address, and in your computer's privacy settings. Then try again",
  NotFoundError: "no microphone was found. Plug one in, and try again",
  NotReadableError: "the microphone is busy. Close other programs that use it, and try again",
};

// `onBlock` gets each block of samples. `onLost` is called if the device is unplugged or muted, or
// the system suspends audio.
export async function openMicrophone(requestedDeviceId, onBlock, onLost) {
  const audio = { ...UNPROCESSED_AUDIO, ...(requestedDeviceId && { deviceId: { exact: requestedDeviceId } }) };
  const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
    throw new Error(`${ERROR_MESSAGES[error.name] ?? `the microphone did not start (${error.message})`}. You can also add files below`);
  });
  const [track] = stream.getAudioTracks();
  const { sampleRate, deviceId } = track.getSettings();
  const devices = (await navigator.mediaDevices.enumerateDevices()).filter(({ kind }) => kind === "audioinput");
  const context = new AudioContext({ sampleRate }); // the device's rate, so that nothing is resampled
  await context.audioWorklet.addModule("capture.js");
  const captureNode = new AudioWorkletNode(context, "capture", { channelCount: 1, channelCountMode: "explicit" });
  // A track can end without an event, and its source node then outputs zeros.
  captureNode.port.onmessage = ({ data }) => (track.readyState === "live" ? onBlock(data) : onLost());
  const sourceNode = new MediaStreamAudioSourceNode(context, { mediaStream: stream });
  sourceNode.connect(captureNode).connect(context.destination); // it outputs silence
  track.onended = track.onmute = onLost;
  context.onstatechange = () => context.state === "running" || onLost();
  function close() {
    captureNode.port.onmessage = context.onstatechange = track.onended = track.onmute = null;
    track.stop();
    context.close();
  }
  return { sampleRate: context.sampleRate, deviceId, devices, close };
}
