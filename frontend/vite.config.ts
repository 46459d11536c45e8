import { defineConfig } from "vite";

export default defineConfig({
  base: "./", // the site may live under a sub-path
  build: {
    outDir: "../annotator/site/static/built",
    emptyOutDir: true,
    cssCodeSplit: false,
    modulePreload: false,
    rolldownOptions: {
      input: { site: "src/site.ts", editor: "src/editor/main.tsx" },
      output: {
        entryFileNames: "[name].js",
        chunkFileNames: "[name]-[hash].js",
        assetFileNames: "[name][extname]",
      },
    },
  },
});
