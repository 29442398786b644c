import type { Message } from "./messages";

const FIRST_WAIT_MS = 200;
const LONGEST_WAIT_MS = 2000;

export interface Listener {
  opened(): void;
  heard(message: Message): void;
  lost(): void;
}

/** An address beside the page's own, with its token. */
export function sibling(name: string): URL {
  return new URL(name + location.search, location.href);
}

/** The WebSocket to the server, which reconnects by itself. */
export class Link {
  private socket: WebSocket | undefined;
  private wait = FIRST_WAIT_MS;

  constructor(private readonly listener: Listener) {
    this.connect();
  }

  get open(): boolean {
    return this.socket?.readyState === WebSocket.OPEN;
  }

  send(command: "pause" | "resume" | "stop"): void {
    if (this.open) this.socket?.send(command);
  }

  private connect(): void {
    this.socket = new WebSocket(sibling("ws").href.replace(/^http/, "ws"));
    this.socket.onopen = (): void => {
      this.wait = FIRST_WAIT_MS;
      this.listener.opened();
    };
    this.socket.onmessage = (event: MessageEvent<string>): void => {
      this.listener.heard(JSON.parse(event.data) as Message);
    };
    this.socket.onclose = (): void => {
      this.listener.lost();
      setTimeout(this.connect.bind(this), this.wait);
      this.wait = Math.min(this.wait * 2, LONGEST_WAIT_MS);
    };
  }
}
