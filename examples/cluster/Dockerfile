# Build it from the repository's root. Its steps were run in a clean folder, but no image was built.
# It holds no browser, so it renders no pages.
FROM node:20-bookworm AS build
WORKDIR /app
COPY . .
RUN npm ci && npm prune --omit=dev

FROM node:20-bookworm-slim
COPY --from=build /app/package.json /app/package.json
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
RUN install -d -o node /archive
USER node
WORKDIR /home/node
ENTRYPOINT ["node", "/app/dist/command/dragline.cjs"]
CMD ["worker"]
