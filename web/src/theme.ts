/** Follows the system's light or dark setting, until the button overrides it. */
export function offerThemes(button: HTMLElement): void {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = (dark: boolean): void => {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    button.textContent = dark ? "Light" : "Dark";
    button.setAttribute("aria-label", `Use the ${dark ? "light" : "dark"} theme`);
    button.onclick = apply.bind(null, !dark);
  };
  system.onchange = (): void => {
    apply(system.matches);
  };
  apply(system.matches);
}
