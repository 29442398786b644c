/** The page's state: which frame is on show, and how the run and the link to it are doing. */
import { Content, notice } from "./content";
import { count } from "./format";
import { RunHistory } from "./history";
import { Link, sibling, type Listener } from "./link";
import type { Frame, Message, Result } from "./messages";
import { offerThemes } from "./theme";
import { byId, setText } from "./widgets";

const JOBS = new Map([
  ["affinity", "affinity propagation"],
  ["kmeans", "k-means"],
  ["spectral", "spectral clustering"],
  ["stats", "statistics"],
]);
const ENDINGS = { finished: "Finished", stopped: "Stopped", failed: "Failed" };

class Page implements Listener {
  private history = new RunHistory();
  private readonly content = new Content(this.redraw.bind(this));
  private readonly slider = byId("slider") as HTMLInputElement;
  private readonly link: Link | undefined;
  /** The frame on show while the view is paused. */
  private held: Frame | undefined;
  private stop: "offered" | "armed" | "sent" = "offered";
  private dropped = false;
  private scheduled = false;
  private stale = true;

  constructor(saved: Message[]) {
    for (const message of saved) this.history.take(message);
    this.link = saved.length ? undefined : new Link(this);
    this.slider.oninput = (): void => {
      const { frames } = this.history;
      const index = this.slider.valueAsNumber;
      this.hold(index === frames.length - 1 ? undefined : frames[index]);
    };
    byId("latest").onclick = this.hold.bind(this, undefined);
    byId("pause").onclick = (): void => {
      this.hold(this.held ? undefined : this.newest);
    };
    byId("stop").onclick = this.pressStop.bind(this);
    byId("stop").onblur = (): void => {
      if (this.stop === "armed") this.stop = "offered";
      this.schedule();
    };
    byId("load").onclick = (): void => void this.loadWhole();
    addEventListener("resize", this.redraw.bind(this));
    this.draw();
  }

  /** Whatever answers now may be another run, and it sends its whole history anyway. */
  opened(): void {
    this.history = new RunHistory();
    this.held = undefined;
    this.dropped = false;
    this.stop = "offered";
  }

  heard(message: Message): void {
    this.history.take(message);
    this.stale ||= message.type === "frame";
    this.schedule();
  }

  lost(): void {
    this.dropped = true;
    this.schedule();
  }

  private get newest(): Frame | undefined {
    return this.history.frames[this.history.frames.length - 1];
  }

  private hold(frame: Frame | undefined): void {
    this.held = frame;
    this.link?.send(frame ? "pause" : "resume");
    this.redraw();
  }

  /** A run cannot be restarted from here, so stopping it takes a second press. */
  private pressStop(): void {
    this.stop = this.stop === "offered" ? "armed" : "sent";
    if (this.stop === "sent") {
      this.link?.send("stop");
      this.hold(undefined);
    }
    this.schedule();
  }

  private async loadWhole(): Promise<void> {
    const response = await fetch(sibling("result"));
    const result = (await response.json()) as Result;
    if (this.newest) this.hold({ ...this.newest, result });
  }

  private redraw(): void {
    this.stale = true;
    this.schedule();
  }

  private schedule(): void {
    if (!this.scheduled) requestAnimationFrame(this.draw.bind(this));
    this.scheduled = true;
  }

  private state(): string {
    const state = this.history.status?.state;
    if (state && state !== "running") return ENDINGS[state];
    if (this.dropped) return "Disconnected";
    if (!state) return "Connecting";
    if (this.stop === "sent") return "Stopping";
    return this.held ? "Paused" : "Live";
  }

  private drawHeader(): void {
    const { status } = this.history;
    const state = this.state();
    const running = state === "Live" || state === "Paused";
    const method = this.newest?.result.method ?? "";
    document.title = status ? `${status.title} · Shoal` : "Shoal";
    setText(byId("title"), status?.title ?? "Shoal");
    setText(
      byId("job"),
      [`shoal ${status?.command ?? ""}`, JOBS.get(method)].filter(Boolean).join(" · "),
    );
    setText(byId("state"), state);
    byId("state").className = `pill ${state.toLowerCase()}`;
    byId("pause").hidden = !running || !this.newest;
    setText(byId("pause"), this.held ? "Resume" : "Pause");
    byId("stop").hidden = !running;
    byId("stop").className = this.stop;
    setText(byId("stop"), this.stop === "armed" ? "Really stop?" : "Stop run");
    byId("load").hidden = !this.link?.open;
    byId("progress").hidden = !running || status?.progress === null;
    byId("progress").setAttribute("value", String(status?.progress ?? 0));
    const alerts: Record<string, string> = {
      Disconnected: "The connection was lost. Trying again; these figures may be out of date.",
      Failed: "The run failed. Its terminal says why.",
    };
    notice("alert", alerts[state]);
    if (status && status.state !== "running")
      byId("empty").textContent = "The run ended without a result.";
  }

  private drawTimeline(frame: Frame): void {
    const { frames } = this.history;
    const { epoch, rows } = frame.result;
    const text = `${epoch === undefined ? "" : `Epoch ${count(epoch)} · `}${count(rows)} rows`;
    this.slider.max = String(frames.length - 1);
    this.slider.valueAsNumber = frames.filter(({ serial }) => serial < frame.serial).length;
    this.slider.disabled = frames.length < 2;
    this.slider.setAttribute("aria-valuetext", text);
    setText(byId("moment"), text);
    byId("latest").toggleAttribute("disabled", !this.held);
  }

  private draw(): void {
    const { frames, status } = this.history;
    const frame = this.held ?? this.newest;
    this.scheduled = false;
    this.drawHeader();
    byId("empty").hidden = !!frame;
    byId("timeline").hidden = !frame;
    if (!frame) {
      this.content.clear();
      return;
    }
    this.drawTimeline(frame);
    this.content.draw({ frame, frames, status }, !!this.held, this.stale);
    this.stale = false;
  }
}

offerThemes(byId("theme"));
new Page(
  [...document.querySelectorAll(".saved")].map((node) => JSON.parse(node.textContent) as Message),
);
