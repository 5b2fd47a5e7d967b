import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  // For `npm run dev` beside `millrace serve`, which wants Host and Origin to agree.
  server: { host: "127.0.0.1", proxy: { "/api/": { target: "http://127.0.0.1:8080", changeOrigin: false } } },
  build: {
    target: ["chrome123", "firefox121", "safari17.5"],
    license: { fileName: "assets/licences.txt" },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 2000,
    // The libraries seldom change, so a commit of the bundle stays small.
    rolldownOptions: {
      checks: { moduleLevelDirective: false },
      output: { codeSplitting: { groups: [{ name: "libraries", test: /node_modules/ }] } },
    },
  },
});
