import type { Frame, Message, Status } from "./messages";

/** The frames received so far, in order. It forgets those that the server has forgotten. */
export class RunHistory {
  frames: Frame[] = [];
  status: Status | undefined;

  take(message: Message): void {
    if (message.type === "status") {
      const kept = new Set(message.kept);
      const newest = Math.max(0, ...message.kept);
      this.status = message;
      this.frames = this.frames.filter(
        ({ serial }, index, all) => kept.has(serial) || serial > newest || index === all.length - 1,
      );
    } else if (!this.frames.some(({ serial }) => serial === message.serial)) {
      this.frames = [...this.frames, message].sort((a, b) => a.serial - b.serial);
    }
  }
}
