// A page that was opened from a file, and not from a server, may not read the files beside it.
if (location.protocol === "file:") {
  // So its search results have no excerpts,
  DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;

  // and its link to a notebook would show the file as text, and not save it. But it may load a
  // script. Beside each notebook is one that calls saveNotebook with the notebook's text.
  document.querySelector("a.download")?.addEventListener("click", (event) => {
    event.preventDefault();
    const address = event.currentTarget.href;
    window.saveNotebook = (text) => {
      const link = document.createElement("a");
      link.href = URL.createObjectURL(new Blob([text], { type: "application/x-ipynb+json" }));
      link.download = decodeURIComponent(address.split("/").pop());
      link.click();
    };
    document.head.append(Object.assign(document.createElement("script"), { src: `${address}.js` }));
  });
}
