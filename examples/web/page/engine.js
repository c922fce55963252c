"use strict";

/**
 * Connects a panel to one function of exports.cpp. That runs in a worker, so a long row or a hard
 * schema never freezes the page. Only the newest request is shown.
 */
class Engine {
  static #source = URL.createObjectURL(
    new Blob([byId("worker-source").textContent], { type: "text/javascript" }),
  );
  /** How long an outdated request may keep a newer one waiting. */
  static #patienceMs = 1000;

  #name;
  #panel;
  #show;
  #worker = null;
  #running = false;
  #waiting = null;
  #timer = null;

  constructor(name, panel, show) {
    this.#name = name;
    this.#panel = panel;
    this.#show = show;
    panel.querySelector("form").addEventListener("submit", (event) => event.preventDefault());
  }

  ask(request) {
    this.#panel.setAttribute("aria-busy", true);
    this.#waiting = request;
    if (this.#running) {
      this.#timer ??= setTimeout(() => this.#receive({ broken: true }), Engine.#patienceMs);
    } else {
      this.#send();
    }
  }

  #send() {
    this.#worker ??= this.#start();
    this.#worker.postMessage({ name: this.#name, request: this.#waiting });
    this.#waiting = null;
    this.#running = true;
  }

  #start() {
    const worker = new Worker(Engine.#source);
    worker.onmessage = ({ data }) => this.#receive(data);
    worker.onerror = ({ message }) =>
      this.#receive({ error: `The library did not start: ${message}`, broken: true });
    return worker;
  }

  #receive(reply) {
    clearTimeout(this.#timer);
    this.#timer = null;
    this.#running = false;
    if (reply.broken) {
      this.#worker.onmessage = this.#worker.onerror = null;
      this.#worker.terminate();
      this.#worker = null;
    }
    if (this.#waiting) return this.#send();

    // After an error the last good results stay, dimmed and out of reach.
    const failed = "error" in reply;
    this.#panel.querySelector(".card > .error").textContent = reply.error ?? "";
    this.#panel.querySelector(".results").inert = failed;
    if (!failed) this.#show(reply);
    this.#panel.setAttribute("aria-busy", false);
  }
}
